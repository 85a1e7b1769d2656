/* The builds of the projects that were listed lately, kept unpacked, since reading them is most
 * of the work of a new view. They are shared, and must not be changed. */
#pragma once

#include "catalog/build_rows.h"
#include "catalog/project_rows.h"
#include "compat/fit.h"

/* Builds in classes, such that some kind of selectors gives all of a class one verdict. */
struct classes {
    uint32_t *of_build;
    struct {
        size_t first;           /* of its builds */
        struct company company; /* without torches */
    } * items;
    size_t count;
};

struct stock;

/* The arena owns it. */
struct stocks *stocks_new(struct arena *arena);

/* As build_rows_of_project. Both results last as long as the transaction's arena. */
MUST_CHECK bool stock_take(struct stocks *stocks, struct txn *txn, const char *project,
                           struct stock **stock, struct builds *builds);

/* An upstream's longest pages take much memory, so they are made one at a time. The turn lasts as
 * long as the transaction's arena. */
MUST_CHECK bool stock_take_turn(struct stocks *stocks, struct txn *txn,
                                const struct project *project);

/* False unless these are the stock's builds, and it has classes of that kind. */
MUST_CHECK bool stock_recall_classes(struct stock *stock, struct builds builds, unsigned kind,
                                     struct classes *classes);

/* Does nothing unless these are its builds. */
void stock_keep_classes(struct stock *stock, struct builds builds, unsigned kind,
                        struct classes classes);

enum stock_form { STOCK_HTML, STOCK_JSON, STOCK_FORMS };

/* A build's line on an index page. NULL unless it is one of the stock's, and that line was kept. */
const char *stock_recall_line(const struct stock *stock, const struct build *build,
                              enum stock_form form);

void stock_keep_line(struct stock *stock, const struct build *build, enum stock_form form,
                     const char *line);
