/* Words a plan for each tool. Every install command that the server prints is written here. */
#pragma once

#include "registry/describe/plan.h"

/* A new [{"tool", "steps": [{"kind", "text"}]}], with the tools that can carry the plan out. A kind
 * is bundle, login, replace, install, lock, script, patch, or the file that the text goes into. */
json_t *steps_for_tools(const struct plan *plan);

/* A new list of the texts of one tool's steps. Only uv installs a variant, whatever the name. */
json_t *steps_lines(const struct plan *plan, const char *name);

/* The command that lets the installer choose among the builds for a requirement. */
const char *steps_script(const struct op *op, enum system system, const char *requirement);

/* pip's command for that view, which requirements may follow. */
const char *steps_pip_command(const struct op *op, enum system system,
                              const struct selectors *view);

const char *steps_index_url(const struct op *op, const struct selectors *view);

/* Downloads, verifies and unpacks it. */
const char *steps_for_bundle(const struct op *op, const struct bundle *bundle);

/* The name that its archive is served under. */
const char *steps_bundle_filename(struct arena *arena, const struct bundle *bundle);
