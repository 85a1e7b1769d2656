/* What is installed in an environment, as a confined child reads it. */
#pragma once

#include "inspect/installed.h"
#include "pkg/package.h"

/* A shared library or a compiled module. */
struct site_library {
    const char *path; /* from its package's folder */
    uint64_t size;
    unsigned arch;               /* 0 unless it is a sound binary for Linux */
    const char *fault;           /* words that follow its name; or NULL */
    const char *soname;          /* or NULL */
    const char *rpath, *runpath; /* or NULL */
    struct strings needs;
    struct pairs needed_versions;
    struct strings versions;
    struct strings imports, exports; /* as binary_links has them; the exports are sorted */
    bool is_module, uses_torch;
    const struct site_package *owner; /* or NULL */
};

struct site_package {
    struct installed installed;
    struct package package;
    struct LIST_OF(struct site_library) libraries;
    const struct site_library *lead; /* the one that its GPUs are judged by; or NULL */
};

struct site {
    struct site_package *items;
    size_t count;
    struct pairs unreadable; /* the path of a package's metadata, and why it was left out */
};

/* A project in an earlier folder hides the same one in a later, as it does for Python. */
MUST_CHECK bool site_read(struct arena *arena, struct strings folders, struct site *site,
                          struct error *err);

/* NULL if it is not installed. */
const struct site_package *site_find(const struct site *site, const char *project);

/* Libraries that belong to no package. `libraries` gets one for each path. */
MUST_CHECK bool site_read_libraries(struct arena *arena, struct strings paths,
                                    struct site_library **libraries, struct error *err);

bool site_library_exports(const struct site_library *library, const char *symbol);
