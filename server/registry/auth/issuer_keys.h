/* The signing keys of the issuers that publishers name, kept for a while. */
#pragma once

#include "registry/core/registry.h"

/* The arena owns it. */
struct issuer_keys *issuer_keys_new(struct arena *arena);
/* It may ask the issuer, so the op must have no transaction. The op's arena owns the key. */
MUST_CHECK bool issuer_keys_find(struct op *op, const char *url, const char *key_id, json_t **key);
