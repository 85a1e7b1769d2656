/* PyTorch's own builds, as the reference table has them: one for each minor, channel and platform.
 */
#pragma once

#include "pkg/package.h"
#include "pkg/platform.h"
#include "pkg/torch.h"

/* What is not known, or does not apply, is NULL. */
struct torch_row {
    struct dotted release;
    struct channel channel;
    const struct torch_platform *platform;
    uint64_t reach;         /* of that platform */
    const char *abi;        /* as label.cxx11abi */
    const char *sass, *ptx; /* capabilities with spaces between, or "none" */
    bool is_on_pypi;
    const char *pythons; /* ABI tags with spaces between */
    const char *floor;   /* of glibc or macOS */
};

struct torch_rows LIST_OF(struct torch_row);

/* Those for these platforms and, if it is known, that minor. */
struct torch_rows torch_table_rows(struct arena *arena, uint64_t reach, struct dotted minor);

/* Can the column `platform` have this cell? */
bool torch_table_has_platform(const char *name);

/* A tag of the most usual platform that the machine may be; no tag if torch is built for none. */
struct strings torch_table_platform_for(struct platform machine);

/* A wheel that stands for all of the row's files. Its facts have no sources. */
MUST_CHECK bool torch_table_package(struct arena *arena, const struct torch_row *row,
                                    struct package *torch);
