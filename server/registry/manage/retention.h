/* Deleting the dev releases that are older than their project keeps. gc then frees their files. */
#pragma once

#include "registry/core/registry.h"

/* Both answer {"expired": [BUILD…]}. The first deletes nothing. */
MUST_CHECK bool retention_list(struct op *op, json_t **answer);
MUST_CHECK bool retention_apply(struct op *op, json_t **answer);
