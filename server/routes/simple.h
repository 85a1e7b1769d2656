/* The simple API's pages, for use without a request. */
#pragma once

#include "compat/selectors.h"
#include "registry/core/registry.h"
#include "registry/index/variants.h"
#include "render/template.h"

/* The HTML of a project's page in a view, or of the list of projects if `name` is NULL. The
 * registry must have no upstream. */
MUST_CHECK bool simple_render(struct op *op, const struct templates *templates,
                              const struct selectors *selectors, const char *name,
                              const char **html, struct variants_files *variants);
