/* The body of the targets for ELF, Mach-O and PE. */
#pragma once

#include "base/utf8.h"
#include "fuzz.h"
#include "inspect/binary.h"
#include "inspect/library.h"
#include "inspect/torch_symbols.h"

/* Passes over an input that starts with none of the bytes, so that a target keeps to its format. */
static inline int fuzz_binary(const char *first_bytes, const uint8_t *bytes, size_t size)
{
    if (!size || !strchr(first_bytes, bytes[0]))
        return 0;

    AUTO_ARENA struct arena arena = {0};
    AUTO_FD int fd = fuzz_file(bytes, size);
    struct binary binary;
    struct error err;

    struct binary_copy whole = {
        .fd = fd, .size = size, .items = &(struct extent){0, size}, .count = 1, .is_torchs = true};
    if (!binary_read(&arena, &whole, &binary, &err))
        DEMAND(err.kind == ERROR_INVALID && !binary.arches && !binary.needs.count);
    DEMAND(!binary.arches || binary_has_magic(bytes, size));
    torch_use_of(&arena, &binary);
    EACH(need, binary.needs) {
        struct library library = library_named(&arena, need->name, need->version);
        DEMAND(utf8_is_printable(need->name) && !strchr(need->name, ','));
        DEMAND(library.cuda.count <= 2 && library.cudnn.count <= 2);
    }

    struct binary_links links = {0};
    struct binary_copy installed = {.size = size, .mapped = bytes, .links = &links};
    if (binary_read(&arena, &installed, &binary, &err))
        DEMAND(
            links.fatbins.start <= links.fatbins.end
            && links.hip_bundles.start <= links.hip_bundles.end
            && (links.fatbins.start == links.fatbins.end || links.fatbins.end <= size)
            && (links.hip_bundles.start == links.hip_bundles.end || links.hip_bundles.end <= size));
    return 0;
}
