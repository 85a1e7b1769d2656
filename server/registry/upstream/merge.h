/* Brings the catalog in step with what an upstream's pages now list. */
#pragma once

#include "catalog/upstream_rows.h"
#include "formats/listing.h"
#include "pkg/filename.h"
#include "registry/core/registry.h"

struct arrival {
    struct listed_file listed; /* with its link resolved */
    struct filename name;
    unsigned place; /* of the page, among the upstream's URLs */
};

struct arrivals LIST_OF(struct arrival);

struct merge {
    struct op *op;
    struct txn *txn;
    struct upstreams all;
    const struct upstream *upstream;
    uint32_t renewed; /* a bit for each page that was read anew */

    bool has_changed;
    struct strings dropped, changed; /* names of files, for the audit log */
};

/* `arrivals` are all that the renewed pages have of the project. It does nothing to a project that
 * is another source's. */
MUST_CHECK bool merge_project(struct merge *merge, const char *project, struct arrivals arrivals);
