/* Whether reading needs a token is part of the repository, so that a restart or a restore without
 * the flag does not open it. */
#pragma once

#include "registry/core/registry.h"

/* With `wanted`, records that first. */
MUST_CHECK bool privacy_settle(struct op *op, const bool *wanted, bool *is_private);
