/* The files that each row of the table could mean. */
#pragma once

#include "registry/import/import_run.h"

/* From worst to best. */
enum agreement {
    AGREEMENT_REFUSED, /* publishing would refuse the row, or the file's folder denies it */
    AGREEMENT_DOUBTFUL,
    AGREEMENT_FULL,
};

struct candidate {
    struct import_file *file;
    enum agreement agreement;
    size_t shared_folders;
    int folder_facts; /* those of the row that the names of its folders repeat, less those denied */
    const char *folder_denies; /* the key of one that rules the file out; or NULL */
};

struct candidates LIST_OF(struct candidate);

/* Is for one file. A row that covers several versions, Pythons or platforms makes one for each. */
struct claim {
    const struct table_row *row;
    struct facts declared;
    struct candidates named; /* the files that it could mean, whatever their facts */
    bool is_part;            /* its row makes others */
    bool placed;
};

struct claims LIST_OF(struct claim);

struct claims claims_of_table(struct import *import);

/* Above 0 if the left suits its row better. */
int candidates_compare(const struct candidate *left, const struct candidate *right);

/* How many of the folders, from the innermost on, are the file's too. */
size_t claims_shared_folders(struct strings folders, const struct import_file *file);
