/* What the start of a 64-bit ELF library tells. The table that points to its symbols and their
 * strings lies near its end, but linkers put those themselves first, where their shape shows them.
 */
#pragma once

#include "inspect/binary.h"
#include "inspect/inflater.h"

struct elf_start {
    /* If the tables were found: its imports, and those needs that are torch's or a GPU maker's. */
    struct binary binary;
    bool is_cut_short; /* more of it may hold them */
    bool has_gpu_sign; /* or one of torch */
};

/* Takes any bytes. The imports borrow from them. `path` tells its own name from its needs. */
struct elf_start elf_start_read(struct arena *arena, const char *path, struct chunk bytes);
