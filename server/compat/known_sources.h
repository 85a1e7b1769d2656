/* Where makers publish GPU wheels, from the table of sources. None is asked until it is added. */
#pragma once

#include "base/json.h"
#include "pkg/accelerator.h"

/* The first that has builds of the project for that accelerator; or NULL. */
const char *known_sources_for(const char *project, enum accelerator accelerator);

/* Gives an upstream without URLs those of the source of that name, and its other settings where it
 * has none. */
MUST_CHECK bool known_sources_fill(struct arena *arena, const char *name, json_t *fields,
                                   struct error *err);

/* Is it on the site of one, other than GitHub? */
bool known_sources_have_site(const char *url);
