/* Taking over a folder of wheels, with its table, its libraries and its patches. */
#pragma once

#include "registry/core/registry.h"
#include "registry/files/store.h"

enum import_news {
    IMPORT_PROGRESS,
    IMPORT_DONE, /* or would be, in a dry run */
    IMPORT_NOTE,
    IMPORT_UNPLACED,
};

struct import_request {
    const char *data; /* the repository's folder, which is made if it is missing */
    struct s3_settings bucket;
    const char *folder;
    const char *table;    /* or NULL, for that of the folder's README if it has one */
    struct pairs patches; /* each file with its target */
    bool no_table, dry_run;
    void (*tell)(enum import_news news, const char *text);
};

struct import_totals {
    size_t published, known, unplaced;
};

/* Acts as an admin. A row or file that cannot be placed is told and counted, and is no failure. */
MUST_CHECK bool import_collection(struct arena *arena, const struct import_request *request,
                                  struct import_totals *totals, struct error *err);
