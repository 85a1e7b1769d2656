/* The table of builds that someone kept by hand, in Markdown, HTML, CSV or TSV. */
#pragma once

#include "base/error.h"
#include "base/pairs.h"
#include "base/text.h"
#include "pkg/platform.h"

#define TABLE_MAX_SIZE MIB

/* A file that a cell names. */
struct table_file {
    const char *name;       /* repaired */
    struct strings folders; /* of its path or link, in lower case */
};

struct table_files LIST_OF(struct table_file);

/* A line that names several files gives a row for each. */
struct table_row {
    size_t line;
    const char *filename; /* or NULL */
    struct strings folders;
    struct table_files superseded; /* later links of its cell to the same name */

    /* These find the files of a row that names none. Each may be empty. */
    const char *project;
    struct strings versions, pythons;
    enum system system;
    const char *release; /* the last part of its link, in lower case */

    struct pairs fields; /* which fact_input_declaration accepts, unless there is a problem */
    struct strings features;
    const char *problem; /* why the row cannot be used, and the cure; or NULL */
};

struct table {
    struct table_row *items;
    size_t count;
    struct strings notes; /* on all that was passed over */
};

/* Reads the rows of every table in plain text (see saved_text.h), and a repeated row once. Fails
 * with ERROR_NOT_FOUND if there is no table of builds. The files that it is about show which of its
 * columns holds their versions. */
MUST_CHECK bool table_parse(struct arena *arena, const char *text, struct strings paths,
                            struct table *table, struct error *err);

/* The same for prose, which is never taken for CSV. */
MUST_CHECK bool table_parse_markdown(struct arena *arena, const char *text, struct strings paths,
                                     struct table *table, struct error *err);

/* How a message names the row's file. */
const char *table_row_title(struct arena *arena, const struct table_row *row);
