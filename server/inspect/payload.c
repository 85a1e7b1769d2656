#include "inspect/payload.h"

#define ZLIB_CONST
#include <endian.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "base/lock.h"

/* A frame may ask for a window of this size, which all threads together could not have. */
enum { ZSTD_LARGEST_WINDOW_LOG = 28 };
static pthread_mutex_t zstd_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t unpack_zstd(struct chunk packed, void *out, size_t room)
{
    ZSTD_inBuffer in = {packed.bytes, packed.size, 0};
    ZSTD_outBuffer filled = {out, room, 0};

    AUTO_LOCK pthread_mutex_t *locked = lock_take(&zstd_lock);
    ZSTD_DCtx *context = ZSTD_createDCtx();
    bool sound = context
                 && !ZSTD_isError(
                     ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, ZSTD_LARGEST_WINDOW_LOG))
                 && !ZSTD_isError(ZSTD_decompressStream(context, &filled, &in));
    ZSTD_freeDCtx(context);
    return sound ? filled.pos : 0;
}

static size_t unpack_zlib(struct chunk packed, void *out, size_t room)
{
    z_stream stream = {.next_in = packed.bytes,
                       .avail_in = (uInt)packed.size,
                       .next_out = out,
                       .avail_out = (uInt)room};

    if (inflateInit(&stream) != Z_OK)
        return 0;

    int status = inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END ? room - stream.avail_out : 0;
}

static size_t unpack_lz4(struct chunk packed, void *out, size_t room)
{
    int size = LZ4_decompress_safe_partial((const char *)packed.bytes, out, (int)packed.size,
                                           (int)room, (int)room);

    return size > 0 ? (size_t)size : 0;
}

size_t payload_unpack_start(enum payload_method method, struct chunk packed, void *out, size_t room)
{
    packed.size = packed.size < PAYLOAD_PREFIX_SIZE ? packed.size : PAYLOAD_PREFIX_SIZE;
    if (method == PAYLOAD_ZSTD)
        return unpack_zstd(packed, out, room);
    if (method == PAYLOAD_ZLIB)
        return unpack_zlib(packed, out, room);
    if (method == PAYLOAD_LZ4)
        return unpack_lz4(packed, out, room);
    room = room < packed.size ? room : packed.size;
    memcpy(out, packed.bytes, room);
    return room;
}

uint64_t payload_number(const void *bytes, size_t offset, size_t width)
{
    uint64_t number = 0;

    memcpy(&number, (const char *)bytes + offset, width);
    return le64toh(number);
}
