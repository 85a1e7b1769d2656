/* Trusted publishing: a CI job trades its identity token for a brief upload token. */
#pragma once

#include "registry/core/registry.h"

MUST_CHECK bool oidc_audience(struct op *op, json_t **answer);
/* It fails as invalid for a bad token, as forbidden for a good one of no publisher, and as a
 * conflict for one that was spent. */
MUST_CHECK bool oidc_mint(struct op *op, const char *identity, json_t **answer);
/* Revokes it if it was minted here, and does not tell whether it was. */
MUST_CHECK bool oidc_burn(struct op *op, const char *secret);
