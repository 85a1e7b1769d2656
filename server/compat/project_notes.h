/* What no binary tells of a project, from the tables of projects and of families. */
#pragma once

#include "base/pairs.h"
#include "base/text.h"
#include "pkg/dotted.h"
#include "pkg/filename.h"

struct project_notes {
    int row;                 /* from 1; 0 if there is none */
    bool supports_torch;     /* torch pins it, so hiding it would make torch uninstallable */
    bool needs_same_channel; /* as torch's, where the same major would do for others */
    struct dotted least_cc;  /* or unknown */
    const char *without_gpu; /* as the fact; or NULL */
    bool has_optional_cudnn; /* it loads the modules that link that only when they are used */
    bool loads_nearest;      /* of its alternatives, where none is for torch's very channel */
};

/* Do the cells "projects" and "versions" of a row take that build? */
bool project_row_takes(struct pairs row, const struct filename *name);

/* From the last row that takes the project and its version. */
struct project_notes project_notes_of(const struct filename *name);

/* The same for the column least_cc, and any version that the specifier admits. */
struct dotted project_least_cc(const char *project, const char *required);

/* The project and those that stand in for it, as tensorflow-gpu does for tensorflow. Only our table
 * and the names themselves say so: what a wheel holds is its uploader's choice, and must give it no
 * hold on another project's users. */
struct strings project_family(struct arena *arena, const char *project);

/* The projects that a top-level module comes from. */
struct strings project_family_of_module(struct arena *arena, const char *module);
