/* Writes what the routes would answer, as files that any file server can serve. */
#pragma once

#include "base/output_folder.h"
#include "registry/core/registry.h"

struct static_site {
    const char *folder;
    const char *base_url;     /* for the commands on its pages; or NULL */
    struct strings views;     /* beyond those in use */
    const char *files_url;    /* where the files are hosted instead; or NULL */
    const char *files_folder; /* where they are then written; or NULL */
};

/* `failures` names the files that had to be left out. */
MUST_CHECK bool static_site_write(struct op *op, const struct static_site *site,
                                  struct output_counts *counts, struct strings *failures);
