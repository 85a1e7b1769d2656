/* The filters above the table, and the command that they lead to. */
#pragma once

#include "pages/pages.h"
#include "registry/search/browse.h"

/* `project` is the one that was chosen or, if only one has such builds, that one; or NULL. */
struct selection {
    struct browse_query query;
    struct browse_page found;
    const char *project;
};

/* Adds what the template "filters" takes. */
void selector_add_filters(const struct page *page, const struct selection *selection, json_t *data);

/* Adds "command". `builds` are the rows, as shown_build leaves them. */
MUST_CHECK bool selector_add_command(const struct page *page, struct snapshot *snapshot,
                                     const struct selection *selection, const json_t *builds,
                                     json_t *data);
