/* The job that reads an upstream's pages of one project, or its list of all, and stores them. */
#pragma once

#include "catalog/upstream_rows.h"
#include "registry/upstream/fetch_jobs.h"

/* What upstream_rows_pages calls the page that has this project. */
const char *refresh_subject(const struct upstream *upstream, const char *project);

/* The last two trust no ETag. */
enum lookup_manner {
    LOOKUP_USUAL,    /* a page that is known will do, if a fresh one takes long */
    LOOKUP_FALLBACK, /* likewise, and also for a hosted name that falls back */
    LOOKUP_ANEW,     /* only a fresh page will do */
    LOOKUP_SYNC,     /* likewise, however long it takes */
};

/* It fails as ERROR_NOT_FOUND for a name that is known neither there nor here. */
struct fetch_job_order refresh_order(struct arena *arena, const struct upstream *upstream,
                                     const char *project, enum lookup_manner manner);
