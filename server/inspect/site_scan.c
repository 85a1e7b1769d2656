#include "inspect/site_scan.h"

#include <sys/mman.h>

#include "compat/project_notes.h"
#include "inspect/build_files.h"
#include "inspect/installed.h"
#include "inspect/limits.h"
#include "inspect/wheel_facts.h"
#include "inspect/workers.h"
#include "pkg/name.h"

/* Bytes of a small library are all looked at, as in a wheel. The first bundles tell what most are
 * for. */
enum { LARGEST_SCANNED_WHOLE = 256 * KIB, HIP_SAMPLE_SIZE = 32 * MIB, PIECE_SIZE = 256 * KIB };

struct mapped {
    struct finding finding;
    const unsigned char *bytes; /* NULL if it is empty, or cannot be opened */
    bool needs_kernels;
    struct binary_links links;
    const char *fault; /* or NULL */
};

struct scanned_package {
    struct installed installed;
    const char *metadata, *wheel; /* either may be NULL */
    struct LIST_OF(struct mapped *) members;
    json_t *reply;
};

struct site_scan {
    struct LIST_OF(struct scanned_package) packages;
    struct LIST_OF(struct mapped *) files, libraries; /* those of no package, and all */
};

static void unmap(void *context)
{
    const struct mapped *mapped = context;

    munmap((void *)mapped->bytes, mapped->finding.size);
}

static struct mapped *map_library(struct arena *arena, struct site_scan *scan, const char *path,
                                  const char *name)
{
    struct mapped *mapped = ARENA_MAKE(arena, struct mapped, .finding.path = name);
    AUTO_FD int fd = -1;
    void *bytes = MAP_FAILED;

    if (file_open(path, &fd, &mapped->finding.size, ERROR_IGNORED))
        bytes = mmap(NULL, mapped->finding.size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED) {
        mapped->fault = fd < 0 ? "cannot be opened" : "is empty";
        return mapped;
    }
    mapped->bytes = bytes;
    arena_defer(arena, unmap, mapped);
    PUSH(arena, scan->libraries, mapped);
    return mapped;
}

/* What torch pins is judged by its CUDA alone, and has thousands of fatbins. */
static bool needs_kernels(struct arena *arena, const char *info)
{
    const char *name = text_base_name(info);
    struct filename named = {
        .project = name_normalize(arena, text_slice(arena, name, strcspn(name, "-")))};

    return !named.project || !version_parse(arena, "0", &named.version)
           || !project_notes_of(&named).supports_torch;
}

static struct scanned_package open_package(struct arena *arena, struct site_scan *scan,
                                           const char *info)
{
    struct scanned_package package = {
        installed_read(arena, info),
        installed_text(arena, info, text_ends(info, ".egg-info") ? "PKG-INFO" : "METADATA"),
        .wheel = installed_text(arena, info, "WHEEL")};
    const char *folder = package.installed.folder;
    bool has_kernels = needs_kernels(arena, info);

    EACH(file, package.installed.files) {
        if (installed_is_library(file->path) && file_size_in(folder, file->path) >= 0) {
            struct mapped *library =
                map_library(arena, scan, file_path_in(arena, folder, file->path), file->path);
            library->needs_kernels = has_kernels;
            PUSH(arena, package.members, library);
        } else if (build_files_include(file->path, file->size)) {
            const char *text = installed_text(arena, folder, file->path);
            if (text)
                PUSH(arena, package.members,
                     ARENA_MAKE(arena, struct mapped,
                                .finding = {file->path, strlen(text), .build_file = text}));
        }
    }
    return package;
}

bool site_scan_open(struct arena *arena, int fd, struct site_scan **scan, struct error *err)
{
    struct buffer text = {.arena = arena};
    json_t *list;

    *scan = ARENA_NEW(arena, struct site_scan);
    if (!file_read_rest(fd, LIMIT_DIRECTORY_SIZE, &text, err)
        || !json_parse_object(arena, buffer_text(&text), text.size, &list, err))
        return false;

    struct strings infos = json_strings_at(arena, list, "packages"),
                   paths = json_strings_at(arena, list, "files");
    EACH_STRING(info, infos)
        PUSH(arena, (*scan)->packages, open_package(arena, *scan, info));
    /* Without their names, none is taken for torch's, whose exports are not asked for. */
    EACH_STRING(path, paths)
        PUSH(arena, (*scan)->files, map_library(arena, *scan, path, ""));
    return true;
}

static void scan_gpu_code(struct arena *arena, struct mapped *mapped)
{
    AUTO_ARENA struct arena scratch = {0};
    struct finding *finding = &mapped->finding;
    struct marker_scan *markers = marker_scan_start(&scratch, arena, &finding->markers);
    struct extent fatbins = mapped->links.fatbins, rest = mapped->links.hip_bundles;

    if (!mapped->links.has_sections || finding->size <= LARGEST_SCANNED_WHOLE)
        fatbins = rest = (struct extent){0, finding->size};
    else if (rest.end - rest.start > HIP_SAMPLE_SIZE)
        rest.end = rest.start + HIP_SAMPLE_SIZE;
    fatbin_scan_whole(arena,
                      (struct chunk){mapped->bytes + fatbins.start, fatbins.end - fatbins.start},
                      &finding->fatbins);
    for (uint64_t at = rest.start; at < rest.end; at += PIECE_SIZE)
        marker_scan_add(markers,
                        (struct chunk){mapped->bytes + at,
                                       rest.end - at < PIECE_SIZE ? rest.end - at : PIECE_SIZE});
    marker_scan_finish(markers);
}

static bool scan_library(struct arena *arena, size_t index, void *context, UNUSED struct error *err)
{
    struct mapped *mapped = ((struct site_scan *)context)->libraries.items[index];
    struct finding *finding = &mapped->finding;
    struct binary_copy copy = {.size = finding->size,
                               .mapped = mapped->bytes,
                               .links = &mapped->links,
                               .is_torchs = library_is_torchs(finding->path)};
    struct error malformed;

    if (!binary_read(arena, &copy, &finding->binary, &malformed)) {
        mapped->fault = text_copy(arena, malformed.message);
        mapped->links = (struct binary_links){0};
        return true;
    }
    finding->torch = torch_use_of(arena, &finding->binary);
    if (mapped->needs_kernels)
        scan_gpu_code(arena, mapped);
    finding->markers.is_module = mapped->links.is_module;
    return true;
}

static json_t *encode_library(const struct mapped *mapped)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct binary *binary = &mapped->finding.binary;
    const struct binary_links *links = &mapped->links;
    json_t *needs = json_array(), *versions = json_array();

    EACH(need, binary->needs)
        json_array_append_new(needs, json_text(need->name));
    EACH(version, links->needed_versions)
        json_push(versions, "[oo]", json_text(version->key), json_text(version->value));
    return json_pack("{so sI si so so so so so so so so so sb sb}", "path",
                     json_text(mapped->finding.path), "size", (json_int_t)mapped->finding.size,
                     "arch", binary->system == SYSTEM_LINUX ? (int)binary->arches : 0, "fault",
                     json_text(mapped->fault), "soname", json_text(binary->own_name), "needs",
                     needs, "rpath", json_text(links->rpath), "runpath", json_text(links->runpath),
                     "needed_versions", versions, "versions", json_texts(links->versions),
                     "imports", json_text(strings_join(&scratch, links->gpu_imports, " ")),
                     "exports", json_text(strings_join(&scratch, links->gpu_exports, " ")),
                     "is_module", links->is_module, "uses_torch", binary->has_imports);
}

/* A package from conda or from its sources may have no tag, or one that denies its binaries. */
static const char *tag_of(struct arena *arena, const struct scanned_package *scanned)
{
    const char *line = scanned->wheel ? strstr(scanned->wheel, "\nTag: ") : NULL;
    const char *tag = line ? text_slice(arena, line + 6, strcspn(line + 6, WHITE_SPACE)) : NULL;
    const struct finding *largest = NULL;

    if (tag && text_split(arena, tag, "-").count == 3 && !text_ends(tag, "-any"))
        return tag;
    EACH(member, scanned->members) {
        const struct finding *finding = &(*member)->finding;
        if (finding->binary.system == SYSTEM_LINUX && (!largest || finding->size > largest->size))
            largest = finding;
    }
    if (!largest)
        return "py3-none-any";
    return text_format(arena, "py3-none-linux_%s",
                       platform_arch_names(arena, largest->binary.arches));
}

static bool name_package(struct arena *arena, const struct scanned_package *scanned,
                         struct package *package, struct error *err)
{
    struct metadata metadata;

    if (!scanned->metadata)
        return FAIL(err, ERROR_INVALID, "it has no metadata");
    if (!metadata_parse(arena, scanned->metadata, &metadata, &package->warnings, err))
        return false;
    package->requires_dist = metadata.requires_dist;
    return filename_parse(
        arena,
        text_format(arena, "%s-%s-%s.whl", text_replace(arena, metadata.project, "-", "_"),
                    version_text(arena, &metadata.version), tag_of(arena, scanned)),
        &package->name, err);
}

static void release_reply(void *context)
{
    json_decref(((struct scanned_package *)context)->reply);
}

static bool settle_package(struct arena *lasting, size_t index, void *context,
                           UNUSED struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct scanned_package *scanned = &((struct site_scan *)context)->packages.items[index];
    struct package package = {0};
    struct zipfile names = {0};
    struct wheel wheel = {&arena, &package, &names, .scan.complete = true};
    struct error unnamed;

    arena_defer(lasting, release_reply, scanned);
    if (!name_package(&arena, scanned, &package, &unnamed)) {
        scanned->reply = json_pack("{so}", "fault", json_text(unnamed.message));
        return true;
    }
    EACH(file, scanned->installed.files)
        PUSH(&arena, names, {file->path, .size = file->size});
    EACH(member, scanned->members) {
        PUSH(&arena, wheel.scan, (*member)->finding);
        wheel.scan.complete &= !(*member)->fault;
    }
    wheel_facts_settle(&wheel);

    json_t *libraries = json_array();
    EACH(member, scanned->members)
        if ((*member)->fault || wheel_is_tagged_for(&wheel, &(*member)->finding.binary))
            json_array_append_new(libraries, encode_library(*member));
    scanned->reply = json_pack("{so so so}", "package", package_encode(&package), "libraries",
                               libraries, "lead", json_text(wheel.lead ? wheel.lead->path : NULL));
    return true;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct mapped *const *one = left, *const *other = right;

    return COMPARE((*other)->finding.size, (*one)->finding.size);
}

bool site_scan_run(struct arena *arena, struct site_scan *scan, json_t **reply, struct error *err)
{
    SORT(scan->libraries, compare_sizes);
    if (!workers_run(arena, scan->libraries.count, scan->libraries.count, scan_library, scan, err)
        || !workers_run(arena, scan->packages.count, scan->packages.count, settle_package, scan,
                        err))
        return false;
    *reply = json_make(arena, "{s[] s[]}", "packages", "files");
    EACH(package, scan->packages)
        json_array_append(json_object_get(*reply, "packages"), package->reply);
    EACH(file, scan->files)
        json_array_append_new(json_object_get(*reply, "files"), encode_library(*file));
    return true;
}
