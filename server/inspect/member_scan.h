/* The one pass over a wheel's members: it verifies each, and keeps what the facts are made from. */
#pragma once

#include "inspect/binary.h"
#include "inspect/fatbin.h"
#include "inspect/inspect.h"
#include "inspect/marker_scan.h"
#include "inspect/torch_symbols.h"
#include "inspect/zipfile.h"

/* A member that tells something. */
struct finding {
    const char *path;
    uint64_t size;
    struct binary binary; /* all zeros if it is none, or malformed; its symbols are not kept */
    struct torch_use torch;
    struct fatbins fatbins;
    struct markers markers;
    const char *build_file; /* its text, if it is one of build_files.h */
};

struct member_scan {
    struct finding *items; /* by path */
    size_t count;
    bool complete; /* no binary was malformed */
};

MUST_CHECK bool member_scan_run(struct arena *arena, struct scratch_files *files,
                                const struct zipfile *zipfile, const struct member *record,
                                struct member_scan *scan, struct strings *warnings,
                                struct error *err);

struct system_floor {
    struct dotted version;
    const char *path; /* of the member that has it; or NULL */
};

/* The newest glibc or macOS that a binary for this architecture needs. */
struct system_floor member_scan_floor(struct member_scan scan, enum system system, unsigned arch);
