#include "inspect/spool.h"

#include <unistd.h>

#include "base/file.h"

enum { SMALLEST_EDGE = 4 * MIB, EDGE_SHARE = 12, MAX_TRIALS = 32 };

struct spool spool_begin(struct arena *arena, int fd, uint64_t size, bool whole)
{
    return (struct spool){.arena = arena,
                          .copy = {.fd = fd, .size = size},
                          .edge = whole ? size : SMALLEST_EDGE + size / EDGE_SHARE};
}

static bool keep(struct spool *spool, uint64_t start, struct chunk chunk, struct error *err)
{
    struct binary_copy *copy = &spool->copy;

    if (!copy->count || copy->items[copy->count - 1].end != start) {
        if (lseek(copy->fd, (off_t)start, SEEK_SET) < 0)
            return FAIL_ERRNO(err, "cannot seek in a temporary file");
        PUSH(spool->arena, *copy, {start, start});
    }
    copy->items[copy->count - 1].end += chunk.size;
    return file_write(copy->fd, chunk.bytes, chunk.size, err);
}

/* Reads what there is, to learn where the reader stops for want of bytes. */
static void try_reader(struct spool *spool, uint64_t next)
{
    AUTO_ARENA struct arena scratch = {0};
    struct binary binary;
    struct error ignored;

    if (binary_read(&scratch, &spool->copy, &binary, &ignored) || !spool->copy.was_lacking)
        spool->wanted = UINT64_MAX;
    else
        spool->wanted = spool->copy.lacked;
    /* What has passed cannot be had, and an odd file may ask without end. */
    if (spool->wanted < next || ++spool->trials == MAX_TRIALS)
        spool->wanted = UINT64_MAX;
}

bool spool_add(void *context, const void *bytes, size_t size, struct error *err)
{
    struct spool *spool = context;
    struct chunk chunk = {bytes, size};
    uint64_t start = spool->at, end = spool->at += chunk.size;

    if (start < spool->edge || end + spool->edge > spool->copy.size)
        return keep(spool, start, chunk, err);
    if (spool->wanted < start)
        try_reader(spool, start);
    return spool->wanted >= end || keep(spool, start, chunk, err);
}
