/* JSON Web Tokens that are signed with RS256, and with nothing else. */
#pragma once

#include "base/json.h"

/* Nothing in it is to be believed before jwt_is_signed_by. */
struct jwt {
    const char *key_id;
    json_t *claims;
    void *token; /* libcjose's, which the arena owns */
};

MUST_CHECK bool jwt_parse(struct arena *arena, const char *text, struct jwt *jwt,
                          struct error *err);
/* `key` is a JSON Web Key. */
bool jwt_is_signed_by(const struct jwt *jwt, const json_t *key);
