#include "inspect/hip_bundle.h"

#include "inspect/payload.h"
#include "pkg/gfx.h"

enum { MAX_ENTRIES = 128, MAX_ID_SIZE = 200, LISTING_SIZE = 32 * KIB, ENTRY_FIELDS_SIZE = 24 };

/* The magic and a count; then for each entry its offset, its size, the size of its id, and the id,
 * such as hipv4-amdgcn-amd-amdhsa--gfx90a. */
static enum hip_bundle_kind read_plain(struct arena *arena, struct chunk bundle,
                                       struct strings *targets)
{
    size_t at = strlen(HIP_BUNDLE_MAGIC) + 8;
    uint64_t count = bundle.size >= at ? payload_number(bundle.bytes, at - 8, 8) : 0;

    if (!chunk_starts(bundle, HIP_BUNDLE_MAGIC) || !count || count > MAX_ENTRIES)
        return HIP_BUNDLE_STRAY;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t size =
            bundle.size - at >= ENTRY_FIELDS_SIZE ? payload_number(bundle.bytes, at + 16, 8) : 0;
        at += ENTRY_FIELDS_SIZE;
        if (!size || size > MAX_ID_SIZE || size > bundle.size - at)
            return i ? HIP_BUNDLE_DAMAGED : HIP_BUNDLE_STRAY;

        const char *id = text_slice(arena, (const char *)bundle.bytes + at, size),
                   *target = strstr(id, "-gfx");
        /* Others are for the host, or are SPIR-V. */
        if (target && !text_starts(id, "host-") && gfx_spell(arena, target + 1)
            && !gfx_parse(arena, target + 1, targets))
            return HIP_BUNDLE_DAMAGED;
        at += size;
    }
    return HIP_BUNDLE_SOUND;
}

/* The magic, a version and a method; then sizes and a hash, which grew from version to version. */
static enum hip_bundle_kind read_packed(struct arena *arena, struct chunk start,
                                        struct strings *targets)
{
    enum { METHOD_ZLIB, METHOD_ZSTD, LONGEST_HEADER = 32 };
    static const size_t header_sizes[] = {[1] = 20, [2] = 24, [3] = LONGEST_HEADER};
    uint64_t version = start.size > LONGEST_HEADER ? payload_number(start.bytes, 4, 2) : 0;

    if (!version || version >= COUNT_OF(header_sizes)
        || payload_number(start.bytes, 6, 2) > METHOD_ZSTD)
        return HIP_BUNDLE_STRAY;

    bool is_zstd = payload_number(start.bytes, 6, 2) == METHOD_ZSTD;
    struct chunk packed = {start.bytes + header_sizes[version], start.size - header_sizes[version]};
    if (!chunk_starts(packed, is_zstd ? "\x28\xB5\x2F\xFD" : "\x78"))
        return HIP_BUNDLE_STRAY;

    unsigned char *listing = arena_alloc(arena, LISTING_SIZE);
    size_t size =
        payload_unpack_start(is_zstd ? PAYLOAD_ZSTD : PAYLOAD_ZLIB, packed, listing, LISTING_SIZE);
    return read_plain(arena, (struct chunk){listing, size}, targets) == HIP_BUNDLE_SOUND
               ? HIP_BUNDLE_SOUND
               : HIP_BUNDLE_DAMAGED;
}

enum hip_bundle_kind hip_bundle_read(struct arena *arena, struct chunk start,
                                     struct strings *targets)
{
    *targets = (struct strings){0};
    return (chunk_starts(start, HIP_BUNDLE_PACKED_MAGIC) ? read_packed : read_plain)(arena, start,
                                                                                     targets);
}
