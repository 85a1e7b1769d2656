/* What no binary tells of a project, from db/reference/projects.tsv. */
#pragma once

#include "pkg/dotted.h"
#include "pkg/filename.h"

struct project_notes {
    int row;                 /* from 1; 0 if there is none */
    bool supports_torch;     /* torch pins it, so hiding it would make torch uninstallable */
    bool needs_same_channel; /* as torch's, where the same major would do for others */
    struct dotted least_cc;  /* or unknown */
    const char *without_gpu; /* as the fact; or NULL */
};

/* From the last row that takes the project and its version. Without a version, only rows for all
 * count. */
struct project_notes project_notes_of(const struct filename *name);
