/* What the steps of one import share. */
#pragma once

#include "formats/table.h"
#include "pkg/package.h"
#include "registry/import/import.h"

struct import_file {
    struct strings paths; /* within the folder; several, if it has copies */
    const char *sha256;
    const char *given_identity, *identity; /* of its name as found, and as served */
    struct package package;
    /* What the names of its folders say, where the file does not differ. */
    struct facts folder_facts;
    struct strings disputed;     /* the keys on which the folders of its copies differ */
    const struct table_row *row; /* or NULL */
    size_t held_by;              /* the line of an unplaced row that may be its own; or 0 */
    size_t superseded_at;        /* the line that links a newer build of its name first; or 0 */
    struct pairs fields;         /* what its row declares */
    struct facts facts;          /* with its row's */
};

struct import {
    const struct import_request *request;
    struct import_totals *totals;
    struct op op;
    struct table table;
    struct strings dists, bundles, patches, readmes; /* paths within the folder */
    struct LIST_OF(struct import_file) files;
};

/* IMPORT_UNPLACED is counted too. */
void import_tell(struct import *import, enum import_news news, const char *format, ...)
    PRINTF_LIKE(3);
void import_tell_warnings(struct import *import, const char *path, const json_t *answer);

/* A path within the folder, as one that can be opened. */
const char *import_path(const struct import *import, const char *path);

/* Sorts what the folder holds into dists, bundles, patches and readmes. */
MUST_CHECK bool import_scan(struct import *import);

/* Inspects the dists, and makes files of those that can be read. */
void import_read_files(struct import *import);

/* Gives each row to its file, and adds to its facts. False if it places none. */
bool import_match(struct import *import);

void import_add_libraries(struct import *import);
void import_attach_patches(struct import *import);
