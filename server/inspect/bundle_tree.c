#include "inspect/bundle_tree.h"

#include "base/buffer.h"
#include "base/utf8.h"

enum { MAX_LINK_SIZE = 1024, MAX_LINK_HOPS = 16 };

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct tree_entry *)left)->path,
                  ((const struct tree_entry *)right)->path);
}

static const struct tree_entry *tree_find(struct tree tree, const char *path)
{
    return SEARCH(tree, &(struct tree_entry){.path = path}, compare_entries);
}

/* The size of "TOP/" if all entries are under one folder that is no part of a usual layout. */
static size_t droppable_prefix(struct arena *arena, struct tree tree)
{
    const char *first = tree.items[0].packed_path;
    const char *top = text_slice(arena, first, strcspn(first, "/"));

    EACH(entry, tree) {
        const char *rest = text_after(entry->packed_path, top);
        if (!rest || *rest != '/')
            return 0;
    }
    return text_is_one_of(top, "lib bin include") ? 0 : strlen(top) + 1;
}

/* Where a link leads, from the bundle's root; NULL if that is outside. ".." may stand only at the
 * front, since after another link it would climb from somewhere else. */
static const char *link_destination(struct arena *arena, const struct tree_entry *entry)
{
    struct strings path = text_split(arena, entry->path, "/"),
                   steps = text_split(arena, entry->link, "/");
    bool descended = false;

    path.count--;
    EACH_STRING(step, steps) {
        if (text_equal(step, "..")) {
            if (descended || !path.count)
                return NULL;
            path.count--;
        } else if (!text_equal(step, ".")) {
            PUSH(arena, path, step);
            descended = true;
        }
    }
    return *entry->link == '/' || !steps.count ? NULL : strings_join(arena, path, "/");
}

/* A hard link becomes a symbolic one, which every tar can unpack with a changed top folder. */
static const char *soften_link(struct arena *arena, const struct tree_entry *entry, size_t dropped)
{
    struct buffer link = {.arena = arena};

    if (strncmp(entry->link, entry->packed_path, dropped) != 0)
        return "/";
    for (const char *at = entry->path; (at = strchr(at, '/')); at++)
        buffer_add(&link, "../");
    buffer_add(&link, entry->link + dropped);
    return buffer_text(&link);
}

static bool check_entry(struct tree tree, const struct tree_entry *entry, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    if (entry > tree.items && text_equal(entry[-1].path, entry->path))
        return FAIL(err, ERROR_INVALID, "the bundle has '%.200s' twice; pack it again",
                    entry->path);
    for (const char *slash = entry->path; (slash = strchr(slash, '/')); slash++)
        if (tree_find(tree, text_slice(&scratch, entry->path, (size_t)(slash - entry->path))))
            return FAIL(
                err, ERROR_INVALID,
                "the path '%.200s' goes through a link or file; pack it under its real path",
                entry->path);
    if (entry->link
        && (strlen(entry->link) > MAX_LINK_SIZE || !utf8_is_printable(entry->link)
            || strchr(entry->link, '\\') || !link_destination(&scratch, entry)))
        return FAIL(
            err, ERROR_INVALID,
            "the link '%.200s' to '%.200s' is absolute or escapes the bundle; pack the file itself",
            entry->path, entry->link);
    return true;
}

bool tree_settle(struct arena *arena, struct tree *tree, struct error *err)
{
    bool has_file = false;

    EACH(entry, *tree)
        has_file |= !entry->link;
    if (!has_file)
        return FAIL(err, ERROR_INVALID, "the bundle has no files");

    size_t dropped = droppable_prefix(arena, *tree);
    EACH(entry, *tree) {
        entry->path = entry->packed_path + dropped;
        if (entry->hard && entry->link)
            entry->link = soften_link(arena, entry, dropped);
    }
    SORT(*tree, compare_entries);
    EACH(entry, *tree)
        if (!check_entry(*tree, entry, err))
            return false;
    return true;
}

const struct tree_entry *tree_resolve(struct tree tree, const struct tree_entry *entry)
{
    AUTO_ARENA struct arena scratch = {0};

    for (int hops = 0; entry && entry->link; hops++)
        entry = hops < MAX_LINK_HOPS ? tree_find(tree, link_destination(&scratch, entry)) : NULL;
    return entry;
}
