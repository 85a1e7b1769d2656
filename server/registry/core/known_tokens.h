/* The tokens that were found valid since the catalog last changed, by their hashes. */
#pragma once

#include "registry/core/registry.h"

/* The arena owns it. */
struct known_tokens *known_tokens_new(struct arena *arena);

/* `generation` must have been read before the token was. `expires` is a time, or NULL. */
void known_tokens_add(struct known_tokens *known, const char *hash, uint64_t generation,
                      struct actor actor, const char *expires);

/* The actor has no publisher, so it is for reading only. `*is_new_second` is set at its first use
 * in each. */
MUST_CHECK bool known_tokens_find(struct known_tokens *known, const char *hash, uint64_t generation,
                                  struct arena *arena, struct actor *actor, bool *is_new_second);
