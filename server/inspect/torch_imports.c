#include "inspect/torch_imports.h"

#include "compat/torch_links.h"

enum { MAX_GROUPS = 128 };

/* The torch that a member's path is named for. */
struct named_release {
    const char *text; /* or NULL */
    bool is_folder;
};

/* "2.8" for torch28, torch-2.8 or pt_2_8, and "2.10" for torch210; else NULL. */
static const char *release_at(struct arena *arena, const char *word)
{
    static const char *const names[] = {"torch", "pytorch", "libtorch", "pt"};

    EACH_OF(name, names) {
        const char *major = text_after(word, *name);
        if (!major)
            continue;

        bool is_apart = *major == '-' || *major == '_';
        major += is_apart;
        if (!strspn(major, DIGITS))
            continue;

        const char *minor = major + 1 + (major[1] == '.' || major[1] == '_');
        int size = (int)strspn(minor, DIGITS);
        /* auditwheel adds a hash to a name, as in libx_torch-28ab01cd.so. */
        if ((size == 1 || size == 2)
            && (!is_apart || minor > major + 1 || strchr("./_-", minor[size])))
            return text_format(arena, "%c.%.*s", *major, size, minor);
    }
    return NULL;
}

static struct named_release release_in_name(struct arena *arena, const struct finding *finding)
{
    /* A top folder such as x_torch-2.0.data holds the project's own version. */
    const char *inside = strstr(finding->path, ".data/");

    for (const char *at = inside ? inside : finding->path; (at = strpbrk(at, "_-/")); at++) {
        const char *release = release_at(arena, at + 1);
        if (release)
            return (struct named_release){release, strchr(at + 1, '/') != NULL};
    }
    return (struct named_release){0};
}

static bool has_several_releases(const struct wheel *wheel, struct arena *arena)
{
    const char *first = NULL;

    EACH(finding, wheel->scan) {
        const char *release = finding->binary.arches ? release_in_name(arena, finding).text : NULL;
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

/* The libraries in one release's folder work together, and so are one group. Returns the member
 * after them. */
static const struct finding *add_folder(const struct wheel *wheel, struct arena *arena,
                                        const struct finding *first, struct symbol_hashes own,
                                        struct import_groups *groups)
{
    const char *folder =
        text_slice(arena, first->path, (size_t)(text_base_name(first->path) - first->path));
    const struct finding *member = first, *end = wheel->scan.items + wheel->scan.count;
    struct strings names = {0};

    for (; member < end && text_starts(member->path, folder); member++)
        if (wheel_links_torch(wheel, member) && (member == first || !is_optional(wheel, member)))
            PUSH_ALL(arena, names, member->torch.imports);
    add_group(
        arena, groups,
        (struct import_group){release_in_name(arena, first).text, wanted_of(arena, names, own)});
    return member;
}

static struct import_groups groups_of(const struct wheel *wheel, struct arena *arena)
{
    struct symbol_hashes own = own_exports(wheel, arena);
    bool has_choice = has_several_releases(wheel, arena), must_choose = false;
    bool has_alternatives = facts_get(wheel->package->facts, "alternatives");
    const struct finding *unseen = wheel->scan.items;
    struct import_groups groups = {0};
    struct strings always = {0};

    EACH(finding, wheel->scan) {
        if (!wheel_links_torch(wheel, finding))
            continue;

        struct named_release release = release_in_name(arena, finding);
        const char *tag = has_choice ? release.text : NULL;
        must_choose |=
            tag
            && (release.is_folder || finding->fatbins.kernels.count || finding->markers.gfx.count);
        if (tag && release.is_folder && !has_alternatives) {
            if (finding >= unseen)
                unseen = add_folder(wheel, arena, finding, own, &groups);
            continue;
        }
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
    if (must_choose)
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
