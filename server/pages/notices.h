/* The advisories that stand above a list of builds. */
#pragma once

#include "pages/pages.h"
#include "registry/search/browse.h"

/* Adds what the template "notices" takes: those that cover a build, by `covering`. */
void notices_add(const struct page *page, const struct snapshot *snapshot,
                 struct browse_choices covering, json_t *data);
