/* Adds an upstream, and reads its list at once if it has one for all projects. */
#pragma once

#include "registry/core/registry.h"

/* As upstreams_set. The names that a list has then are the ones that the admin accepts. A list that
 * cannot be read is a warning. */
MUST_CHECK bool adding_upstream(struct op *op, const char *name, json_t *fields, json_t **answer);
