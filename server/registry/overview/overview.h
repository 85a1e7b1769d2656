/* All that one page shows, from one transaction. Each call checks access, and its results belong to
 * the op's arena. Builds, bundles and advisories are the API's. */
#pragma once

#include "registry/search/browse.h"

/* The start of every overview. */
MUST_CHECK bool overview_begin(struct judge_context *ctx, struct op *op, struct txn *txn);

/* Those advisories that cover a build by `covering`, each with its "count": a few "alarms", and
 * the rest "folded" into {"count", "grave", "list"}. */
json_t *overview_notices(const struct judge_context *ctx, struct browse_choices covering);

/* Every advisory, with its "count". */
MUST_CHECK bool overview_advisories(struct op *op, json_t **advisories);

MUST_CHECK bool overview_project_names(struct op *op, struct strings *names);

struct overview_projects {
    struct {
        struct project project;
        int64_t builds; /* that are hosted */
    } * items;
    size_t count, total;
};

/* The first `most` whose names have all the words of `search`. */
MUST_CHECK bool overview_projects(struct op *op, const char *search, size_t most,
                                  struct overview_projects *found);

/* The projects to choose from, as {"name", "count"} of builds that pass the filters. NULL unless
 * there are several. */
MUST_CHECK bool overview_candidates(struct op *op, struct pairs filters, json_t **candidates);

/* Visits every build that passes the filters. More than `most` are an error. */
MUST_CHECK bool overview_walk(struct op *op, struct pairs filters, size_t most,
                              browse_visitor *visit, void *context);

/* A static site lacks the views that steps name, so its rows have none. */
enum overview_rows { ROWS_NONE, ROWS_STATIC, ROWS_WITH_STEPS };

struct overview_table {
    struct browse_query query;
    struct browse_page found;
    const char *project; /* that was chosen or, if only one has such builds, that one; or NULL */
    json_t *builds, *notices;
    bool offers_torch; /* an upstream would be asked for it; set only if nothing is featured */
    json_t *command;   /* {"index", "lines", "caution", "hint"}; NULL if nothing is served */
};

MUST_CHECK bool overview_table(struct op *op, struct pairs filters, enum overview_rows rows,
                               struct overview_table *table);

/* Part of overview_table: sets `command`. */
MUST_CHECK bool overview_command(struct judge_context *ctx, enum overview_rows rows,
                                 struct overview_table *table);

struct overview_project {
    struct project project;
    struct browse_grid grid;
    size_t builds;
    const char *metadata; /* of the newest wheel; or NULL */
    json_t *notices;
    json_t *wanted; /* as wanted_list gives it; NULL unless the reader publishes the project */
};

/* `machine` has selectors, which narrow the grid alone. `axis` is as browse_grid takes it. */
MUST_CHECK bool overview_project(struct op *op, const char *name, const char *axis,
                                 struct pairs machine, struct overview_project *project);

struct overview_build {
    struct torch_builds torches; /* that are hosted, if it is an extension */
    struct build *build;
    struct project project;
    struct entries twins;
    json_t *described, *installers;
};

MUST_CHECK bool overview_build(struct op *op, const char *sha256, bool is_static,
                               struct overview_build *build);

/* Each with its "libraries". */
MUST_CHECK bool overview_bundles(struct op *op, json_t **bundles);

struct overview_bundle {
    struct bundle bundle;
    json_t *described;
    json_t *users;     /* the first few builds that need it */
    size_t user_count; /* of those that were examined */
    bool is_cut;       /* there may be more than `users` */
};

MUST_CHECK bool overview_bundle(struct op *op, const char *number, struct overview_bundle *bundle);
