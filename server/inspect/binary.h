/* What an ELF, Mach-O or PE file asks of the machine that loads it. */
#pragma once

#include "base/error.h"
#include "compat/torch_exports.h"
#include "pkg/accelerator.h"
#include "pkg/platform.h"

enum { BINARY_MAGIC_SIZE = 4 };

struct needed_library {
    const char *name;      /* as recorded: a path on macOS, lower case on Windows */
    struct dotted version; /* Mach-O's "current version", else unknown */
};

/* The oldest glibc or macOS that the code for one architecture loads on. */
struct binary_floor {
    enum arch arch;
    struct dotted version;
};

struct binary {
    enum system system;
    unsigned arches; /* none if the file is no program or shared library */
    bool is_library;
    enum accelerator accelerator; /* of a file of GPU code alone */
    const char *own_name;         /* soname, install name or exported name; or NULL */
    struct LIST_OF(struct needed_library) needs; /* those of all its architectures, each once */
    struct LIST_OF(struct binary_floor) floors;
    struct dotted glibcxx; /* the newest version that it needs of libstdc++ */
    /* If it links torch and is no Mach-O file: all that it must find in other libraries. */
    struct strings imports;
    bool has_imports;
    /* If it is torch's, or an ELF file that links torch: what it defines under torch's names. */
    struct symbol_hashes exports;
};

/* Could a file that starts with these bytes be a binary? */
bool binary_has_magic(const unsigned char *bytes, size_t size);

struct extent {
    uint64_t start, end;
};

/* A file that holds only these parts of a binary, each at its own offset. */
struct binary_copy {
    int fd;
    uint64_t size;
    struct extent *items; /* ascending, and apart */
    size_t count;
    bool was_lacking; /* the last reading failed for want of a byte */
    uint64_t lacked;  /* the offset of that */
    bool is_torchs;   /* by the name of its file */
};

/* Takes any file; one of another kind gives no `arches`. It fails only for a malformed binary, with
 * a message to follow the file's name. Names are printable UTF-8 without commas. */
MUST_CHECK bool binary_read(struct arena *arena, struct binary_copy *copy, struct binary *binary,
                            struct error *err);
