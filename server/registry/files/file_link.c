#include "registry/file_link.h"

#include "registry/upload.h"

static const char *locate(const struct op *op, const char *base, const char *sha256,
                          const char *filename)
{
    struct arena *arena = op->arena;

    if (op->files_url)
        return text_replace(arena, text_replace(arena, op->files_url, "{sha256}", sha256),
                            "{filename}", url_encode(arena, filename));
    return text_format(arena, "%s%s", base ? base : "", upload_file_path(arena, sha256, filename));
}

const char *file_link(const struct op *op, const char *sha256, const char *filename)
{
    return locate(op, op->base.path, sha256, filename);
}

const char *file_url(const struct op *op, const char *sha256, const char *filename)
{
    return locate(op, op->base.text, sha256, filename);
}
