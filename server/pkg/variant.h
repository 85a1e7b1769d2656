/* Wheel variants (PEP 825 and 850, both drafts): a wheel's variant.json, and the file in which an
 * index gathers those of one version. A fault in that makes uv fail even on the plain wheel, so
 * whatever is not known to be harmless is refused. */
#pragma once

#include "base/json.h"
#include "pkg/package.h"

enum { VARIANT_MAX_SIZE = 16384 };

/* The fact that holds it. */
#define VARIANT_DOCUMENT "variant.json"

/* Reads and checks the one that describes that label. The arena owns it. */
MUST_CHECK bool variant_read(struct arena *arena, const char *text, const char *label,
                             json_t **document, struct error *err);
/* The values of one feature of the document's only variant. */
struct strings variant_values(struct arena *arena, json_t *document, const char *space,
                              const char *feature);
/* Adds a variant's document to `all`, which starts as an empty object. They must agree. */
MUST_CHECK bool variant_merge(struct arena *arena, const struct package *package, json_t *all,
                              struct error *err);
/* "NAME-VERSION-variants.json" */
const char *variant_file_name(struct arena *arena, const struct filename *name);
