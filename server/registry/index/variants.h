/* The variants file of each version that has wheel variants. It is made from their facts. */
#pragma once

#include "catalog/build_rows.h"
#include "registry/core/registry.h"

struct variants_file {
    const char *name, *text, *url, *uploaded;
};

struct variants_files LIST_OF(struct variants_file);

/* `builds` are of one project, by version. */
MUST_CHECK bool variants_gather(struct op *op, struct builds builds, struct variants_files *files);
MUST_CHECK bool variants_find(struct op *op, const char *project, const char *name,
                              const char **text);
/* Refuses a variant that disagrees with another of its version, in whatever stage. */
MUST_CHECK bool variants_admit(struct txn *txn, const struct package *package);
