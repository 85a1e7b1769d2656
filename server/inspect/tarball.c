#include "inspect/tarball.h"

#include "base/file.h"
#include "inspect/limits.h"

static size_t read_packed(void *context, void *bytes, size_t size)
{
    struct tarball *tarball = context;
    uint64_t left = tarball->input->size - tarball->offset;

    size = size < left ? size : left;
    if (!file_read_at(tarball->input->fd, tarball->offset, bytes, size))
        return 0;
    tarball->offset += size;
    return size;
}

static la_ssize_t read_inflated(UNUSED struct archive *tar, void *context, const void **bytes)
{
    struct tarball *tarball = context;
    struct chunk chunk;

    if (!inflater_next(tarball->inflater, &chunk))
        return -1;
    *bytes = chunk.bytes;
    tarball->expanded += chunk.size;
    return limits_check_archive(tarball->input->size, tarball->members, tarball->expanded,
                                &tarball->failure)
               ? (la_ssize_t)chunk.size
               : -1;
}

bool tarball_refuse(const struct tarball *tarball, struct error *err)
{
    if (tarball->failure.kind)
        return FAIL(err, tarball->failure.kind, "%s", tarball->failure.message);
    return FAIL(err, ERROR_INVALID,
                "the file is not a whole gzip-compressed tar archive; copy or build it again");
}

static void free_archive(void *archive)
{
    archive_free(archive);
}

struct archive *tarball_keep(struct arena *arena, struct archive *archive)
{
    arena_defer(arena, free_archive, archive);
    return archive;
}

bool tarball_open(struct arena *arena, const struct inspect_input *input, struct tarball *tarball,
                  struct error *err)
{
    *tarball = (struct tarball){.input = input, .archive = tarball_keep(arena, archive_read_new())};
    tarball->inflater = inflater_start(arena, PACKING_GZIP, read_packed, tarball);
    archive_read_support_format_tar(tarball->archive);
    return archive_read_open(tarball->archive, tarball, NULL, read_inflated, NULL) == ARCHIVE_OK
           || tarball_refuse(tarball, err);
}

bool tarball_finish(struct tarball *tarball, struct error *err)
{
    const void *padding;

    for (la_ssize_t got; (got = read_inflated(tarball->archive, tarball, &padding)) != 0;)
        if (got < 0)
            return tarball_refuse(tarball, err);
    return true;
}
