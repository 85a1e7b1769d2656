/* Looks up the name that a visitor seeks, which the cache may not have yet. */
#pragma once

#include "pages/pages.h"

/* Either may be NULL: `name` is meant as a project's, and `search` may be any words. If the
 * upstream fails, the page goes on with what is known. Sets "sought" to the name then, and
 * otherwise to null. */
MUST_CHECK bool sought_look_up(struct page *page, const char *name, const char *search,
                               json_t *data);
