/* Stages: builds that only views with stage=NAME list, until they are released all at once. */
#pragma once

#include "registry/core/registry.h"

MUST_CHECK bool stages_parse_name(struct op *op, const char *text, const char **name);
/* Each with its builds of the projects that the actor publishes. */
MUST_CHECK bool stages_list(struct op *op, json_t **answer);
/* Both take the stage's builds of the actor's projects and, unless it is NULL, of the glob. */
MUST_CHECK bool stages_promote(struct op *op, const char *name, const char *projects,
                               json_t **answer);
/* It frees their names, since nobody was offered them. */
MUST_CHECK bool stages_discard(struct op *op, const char *name, const char *projects,
                               json_t **answer);
