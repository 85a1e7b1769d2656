/* The record of what was asked for in vain. It holds a project, a specifier and a few selectors,
 * and nothing of who asked. An answer that is recorded is not cached, so that each one counts. */
#pragma once

#include "compat/selectors.h"
#include "registry/core/registry.h"

/* The op must have no transaction. A project that it does not see is not recorded. */
void wanted_note(struct op *op, const char *project, const char *versions,
                 const struct selectors *machine);
/* Notes a request that got no stack. */
/* `torch` is the one that had to stay, or NULL. Then one that the conflict pins counts. */
void wanted_note_stack(struct op *op, const struct selectors *machine, const char *torch,
                       struct strings conflict);

/* For one project or, with NULL, for all that the actor publishes:
 * {"wanted": [{"project", "versions", "machine", "count", "last", "served"}], "advice": […]} */
MUST_CHECK bool wanted_list(struct op *op, const char *project, json_t **answer);
