#include "inspect/torch_imports.h"

#include "compat/torch_links.h"

enum { MAX_GROUPS = 128 };

/* "2.8" for a name with _torch28 or -torch2.8, and "2.10" for _torch210; else NULL. */
static const char *release_in_name(struct arena *arena, const struct finding *finding)
{
    for (const char *at = finding->path; (at = strpbrk(at, "_-/")); at++) {
        const char *major = text_after(at + 1, "torch");
        if (!major || !strspn(major, DIGITS))
            continue;

        const char *minor = major + 1 + (major[1] == '.' || major[1] == '_');
        int size = (int)strspn(minor, DIGITS);
        if (size == 1 || size == 2)
            return text_format(arena, "%c.%.*s", *major, size, minor);
    }
    return NULL;
}

static bool has_several_releases(const struct wheel *wheel, struct arena *arena)
{
    const char *first = NULL;

    EACH(finding, wheel->scan) {
        const char *release = finding->binary.arches ? release_in_name(arena, finding) : NULL;
        if (first && release && !text_equal(first, release))
            return true;
        first = first ? first : release;
    }
    return false;
}

/* It needs a library that few machines have, such as one release of FFmpeg. That library may also
 * be what defines a symbol. */
static bool is_optional(const struct wheel *wheel, const struct finding *finding)
{
    AUTO_ARENA struct arena scratch = {0};

    EACH(need, finding->binary.needs) {
        struct library library = library_named(&scratch, need->name, need->version);
        /* Torch brings OpenMP's library, and most machines have the others. */
        if (text_is_one_of(library.stem, "gomp omp iomp5 z numa uuid"))
            continue;
        if (library.group == LIBRARY_OTHER && !library.accelerator && !library_is_torchs(need->name)
            && !wheel_bundles(wheel, need->name))
            return true;
    }
    return false;
}

/* Sorted, each once, and without those that the wheel defines itself. */
static struct strings wanted_of(struct arena *arena, struct strings names, struct symbol_hashes own)
{
    struct strings wanted = {0};

    strings_sort(names);
    EACH_STRING(name, names) {
        uint64_t hash = symbol_hash(name);
        if (!SEARCH(own, &hash, symbol_hash_compare)
            && !(wanted.count && text_equal(wanted.items[wanted.count - 1], name)))
            PUSH(arena, wanted, name);
    }
    return wanted;
}

static void add_group(struct arena *arena, struct import_groups *groups, struct import_group group)
{
    if (!group.names.count || groups->count > MAX_GROUPS)
        return;
    EACH(known, *groups)
        if (text_equal(known->tag, group.tag) && strings_equal(known->names, group.names))
            return;
    PUSH(arena, *groups, group);
}

/* What a member can get from the libraries that come with it. */
static struct symbol_hashes own_exports(const struct wheel *wheel, struct arena *arena)
{
    struct symbol_hashes own = {0};
    struct map needed = {.arena = arena};

    EACH(finding, wheel->scan)
        EACH(need, finding->binary.needs)
            map_at(&needed, text_base_name(need->name), 1);
    EACH(finding, wheel->scan)
        if (map_find(&needed, text_base_name(finding->path))
            || (finding->binary.own_name && map_find(&needed, finding->binary.own_name)))
            PUSH_ALL(arena, own, finding->torch.exports);
    SORT(own, symbol_hash_compare);
    return own;
}

/* A member does not load unless the wheel's libraries that it links do. */
static struct strings imports_with_linked(const struct wheel *wheel, struct arena *arena,
                                          const struct finding *member)
{
    struct strings names = {0};

    PUSH_ALL(arena, names, member->torch.imports);
    EACH(need, member->binary.needs) {
        if (!wheel_bundles(wheel, need->name))
            continue;
        EACH(other, wheel->scan)
            if (names.count <= TORCH_MAX_IMPORTS && wheel_links_torch(wheel, other)
                && text_equal(text_base_name(other->path), text_base_name(need->name)))
                PUSH_ALL(arena, names, other->torch.imports);
    }
    return names;
}

static struct import_groups groups_of(const struct wheel *wheel, struct arena *arena)
{
    struct symbol_hashes own = own_exports(wheel, arena);
    bool has_choice = has_several_releases(wheel, arena), chooses_kernels = false;
    struct import_groups groups = {0};
    struct strings always = {0};

    EACH(finding, wheel->scan) {
        if (!wheel_links_torch(wheel, finding))
            continue;

        const char *tag = has_choice ? release_in_name(arena, finding) : NULL;
        chooses_kernels |= tag && (finding->fatbins.kernels.count || finding->markers.gfx.count);
        if (!tag && is_optional(wheel, finding))
            tag = TORCH_OPTIONAL_TAG;
        if (!tag) {
            PUSH_ALL(arena, always, finding->torch.imports);
        } else if (groups.count <= MAX_GROUPS) {
            struct strings names = imports_with_linked(wheel, arena, finding);
            add_group(arena, &groups, (struct import_group){tag, wanted_of(arena, names, own)});
        }
    }
    add_group(arena, &groups, (struct import_group){"", wanted_of(arena, always, own)});
    if (chooses_kernels)
        PUSH(arena, groups, {.tag = TORCH_CHOICE_TAG});
    if (!wheel->scan.complete)
        PUSH(arena, groups, {.tag = TORCH_PARTIAL_TAG});
    return groups;
}

bool torch_imports_offer(struct wheel *wheel, const char *source)
{
    AUTO_ARENA struct arena scratch = {0};
    struct import_groups groups = groups_of(wheel, &scratch);
    const char *interface = "stable";
    size_t count = 0;

    EACH(group, groups) {
        count += group->names.count;
        EACH_STRING(name, group->names)
            if (!torch_symbol_is_stable(name))
                interface = "c++";
    }
    if (count > TORCH_MAX_IMPORTS || groups.count > MAX_GROUPS)
        return false;
    wheel_offer(wheel, "torch.imports", count ? interface : "none", source);
    if (count) {
        wheel_offer(wheel, "torch.symbols", torch_links_symbols(wheel->arena, groups), source);
        wheel_offer(wheel, "torch.names", torch_links_names(wheel->arena, groups), source);
    }
    return true;
}
