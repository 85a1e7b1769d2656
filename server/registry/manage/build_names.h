/* Builds as people name and list them on a command line. */
#pragma once

#include "registry/core/registry.h"

/* Takes a SHA-256, its first 8 digits or more, or NAME==VERSION, and finds at least one. A whole
 * hash is passed on unchecked. Unless `takes_several`, more than one is an error that lists them.
 */
MUST_CHECK bool build_names_resolve(struct op *op, const char *text, bool takes_several,
                                    struct strings *hashes);

/* A few keys of each of the first `most` that pass the table's filters. */
MUST_CHECK bool build_names_list(struct op *op, struct pairs filters, size_t most, json_t **rows,
                                 size_t *total);
