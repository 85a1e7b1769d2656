#include "inspect/site.h"

#include "base/json.h"
#include "inspect/inspect.h"

/* A file may have subverted the child, so any key may be missing. */
static const char *text_or_empty(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static struct site_library decode_library(struct arena *arena, const json_t *encoded)
{
    struct site_library library = {
        .path = text_or_empty(json_object_get(encoded, "path")),
        .size = (uint64_t)json_number_at(encoded, "size"),
        .arch = (unsigned)json_number_at(encoded, "arch"),
        .fault = json_text_at(encoded, "fault"),
        .soname = json_text_at(encoded, "soname"),
        .rpath = json_text_at(encoded, "rpath"),
        .runpath = json_text_at(encoded, "runpath"),
        .needs = json_strings_at(arena, encoded, "needs"),
        .versions = json_strings_at(arena, encoded, "versions"),
        .imports = text_split(arena, text_or_empty(json_object_get(encoded, "imports")), " "),
        .exports = text_split(arena, text_or_empty(json_object_get(encoded, "exports")), " "),
        .is_module = json_true_at(encoded, "is_module"),
        .uses_torch = json_true_at(encoded, "uses_torch")};

    EACH_JSON(pair, json_object_get(encoded, "needed_versions"))
        pairs_add(arena, &library.needed_versions, text_or_empty(json_array_get(pair, 0)),
                  text_or_empty(json_array_get(pair, 1)));
    strings_sort(library.exports);
    return library;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool site_library_exports(const struct site_library *library, const char *symbol)
{
    return SEARCH(library->exports, &symbol, compare_texts);
}

const struct site_package *site_find(const struct site *site, const char *project)
{
    EACH(package, *site)
        if (text_equal(package->package.name.project, project))
            return package;
    return NULL;
}

static bool is_same_folder(const char *one, const char *other)
{
    size_t size = (size_t)(text_base_name(one) - one);

    return text_base_name(other) == other + size && strncmp(one, other, size) == 0;
}

static bool add_package(struct arena *arena, const char *info, const json_t *encoded,
                        struct site *site, struct error *err)
{
    struct site_package *added = &site->items[site->count];
    const char *fault = json_text_at(encoded, "fault");

    *added = (struct site_package){0};
    if (fault) {
        pairs_add(arena, &site->unreadable, info, fault);
        return true;
    }
    if (!package_decode(arena, json_object_get(encoded, "package"), &added->package, err))
        return false;

    const struct site_package *earlier = site_find(site, added->package.name.project);
    if (earlier && !is_same_folder(earlier->installed.info, info))
        return true;
    added->installed = installed_read(arena, info);
    EACH_JSON(library, json_object_get(encoded, "libraries"))
        PUSH(arena, added->libraries, decode_library(arena, library));
    EACH(library, added->libraries) {
        library->owner = added;
        if (json_says(encoded, "lead", library->path))
            added->lead = library;
    }
    site->count++;
    return true;
}

bool site_read(struct arena *arena, struct strings folders, struct site *site, struct error *err)
{
    struct strings infos = {0};
    json_t *reply;

    EACH_STRING(folder, folders)
        if (!installed_list(arena, folder, &infos, err))
            return false;
    if (!inspect_site_in_child(arena, json_make(arena, "{so}", "packages", json_texts(infos)),
                               &reply, err))
        return false;
    *site = (struct site){.items = arena_alloc(arena, (infos.count + 1) * sizeof *site->items)};
    for (size_t i = 0; i < infos.count; i++)
        if (!add_package(arena, infos.items[i],
                         json_array_get(json_object_get(reply, "packages"), i), site, err))
            return false;
    return true;
}

bool site_read_libraries(struct arena *arena, struct strings paths, struct site_library **libraries,
                         struct error *err)
{
    json_t *reply;

    if (!inspect_site_in_child(arena, json_make(arena, "{so}", "files", json_texts(paths)), &reply,
                               err))
        return false;
    *libraries = arena_alloc(arena, paths.count * sizeof **libraries);
    for (size_t i = 0; i < paths.count; i++)
        (*libraries)[i] = decode_library(arena, json_array_get(json_object_get(reply, "files"), i));
    return true;
}
