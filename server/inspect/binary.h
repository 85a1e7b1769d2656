/* What an ELF, Mach-O or PE file asks of the machine that loads it. */
#pragma once

#include "base/error.h"
#include "base/pairs.h"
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
    /* If it uses torch and is no Mach-O file: all that it must find in other libraries. */
    struct strings imports;
    bool has_imports;
    /* If it is torch's, or an ELF file that uses torch: what it defines under torch's names. */
    struct symbol_hashes exports;
};

/* Could a file that starts with these bytes be a binary? */
bool binary_has_magic(const unsigned char *bytes, size_t size);

struct extent {
    uint64_t start, end;
};

/* What only an installed ELF file is asked: where it looks for libraries, and what it takes from
 * them. */
struct binary_links {
    const char *rpath, *runpath;  /* or NULL */
    struct pairs needed_versions; /* a library's name, and a version of its symbols */
    struct strings versions;      /* that it defines */
    /* The C functions that are named as those of GPU makers' libraries are. */
    struct strings gpu_imports, gpu_exports;
    bool is_module; /* Python can import it */
    bool has_sections;
    struct extent fatbins, hip_bundles; /* those sections */
};

/* A file that holds only these parts of a binary, each at its own offset. */
struct binary_copy {
    int fd;
    uint64_t size;
    struct extent *items; /* ascending, and apart */
    size_t count;
    bool was_lacking;            /* the last reading failed for want of a byte */
    uint64_t lacked;             /* the offset of that */
    bool is_torchs;              /* by the name of its file */
    const unsigned char *mapped; /* the whole file, in place of `fd` and the parts; or NULL */
    struct binary_links *links;  /* is filled in, unless it is NULL */
};

/* Takes any file; one of another kind gives no `arches`. It fails only for a malformed binary, with
 * a message to follow the file's name. Names are printable UTF-8 without commas. */
MUST_CHECK bool binary_read(struct arena *arena, struct binary_copy *copy, struct binary *binary,
                            struct error *err);
