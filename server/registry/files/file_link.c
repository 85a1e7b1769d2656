#include "registry/files/file_link.h"

static const char *address_of(const struct op *op, const char *base, const char *sha256,
                              const char *filename)
{
    struct arena *arena = op->arena;

    if (op->files_url)
        return text_replace(arena, text_replace(arena, op->files_url, "{sha256}", sha256),
                            "{filename}", url_encode(arena, filename));

    const char *path = text_format(arena, "/files/%s/%s", sha256, url_encode(arena, filename));
    return text_format(arena, "%s%s", base ? base : "", path);
}

const char *file_link(const struct op *op, const char *sha256, const char *filename)
{
    return address_of(op, op->base.path, sha256, filename);
}

const char *file_url(const struct op *op, const char *sha256, const char *filename)
{
    return address_of(op, op->base.text, sha256, filename);
}

const char *file_link_of(const struct op *op, const struct build *build)
{
    return op->is_static && build->link ? text_copy(op->arena, build->link)
                                        : file_link(op, build->key, build->package.name.text);
}

const char *file_url_of(const struct op *op, const struct build *build)
{
    return op->is_static && build->link ? text_copy(op->arena, build->link)
                                        : file_url(op, build->key, build->package.name.text);
}

const char *file_link_view(struct arena *arena, const struct selectors *view)
{
    const char *path = selectors_index_path(arena, view);

    return text_slice(arena, path, strlen(path) - strlen("/simple/"));
}

const char *file_link_in_view(const struct op *op, const char *view, const char *key,
                              const char *filename)
{
    return address_of(op, text_format(op->arena, "%s%s", op->base.path ? op->base.path : "", view),
                      key, filename);
}

const char *file_link_find(const char *text, const char *key)
{
    const char *at = strstr(text, "/files/");

    /* The server's own path may hold that word too. */
    while (at && !text_starts(at + strlen("/files/"), key))
        at = strstr(at + 1, "/files/");
    return at;
}
