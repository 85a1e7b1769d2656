/* The CI workflows that may publish without a secret. */
#pragma once

#include "registry/core/registry.h"

#define PUBLISHER_FIELDS "project kind repository owner_id workflow environment issuer"

MUST_CHECK bool publishers_add(struct op *op, json_t *fields, json_t **answer);
MUST_CHECK bool publishers_list(struct op *op, json_t **answer);
/* It revokes the tokens that its repository's jobs hold. */
MUST_CHECK bool publishers_remove(struct op *op, const char *id, json_t **answer);
