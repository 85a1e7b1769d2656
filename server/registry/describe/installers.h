/* The complete steps that install one build, for each tool that people use. */
#pragma once

#include "registry/core/snapshot.h"

/* Gives [{"tool", "steps": [{"kind", "text"}]}] for pip, uv, uv-project, poetry and requirements,
 * and for script unless the installer would refuse the build. uv-project and poetry are
 * left out where the installer has to guard the command. A kind is bundle, login, replace,
 * install, patch, or the name of the file that the text goes into. With `files_only`, no step needs
 * more of the server than its files. A build that is not served has none. */
MUST_CHECK bool installers_describe(struct snapshot *snapshot, const struct entry *entry,
                                    bool files_only, json_t **installers);

/* The command that lets the installer choose among the builds of "NAME[==VERSION]" in a view. */
const char *installers_script(const struct op *op, enum system system, const struct selectors *view,
                              const char *wanted);
