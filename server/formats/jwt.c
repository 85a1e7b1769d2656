#include "formats/jwt.h"

/* libcjose keeps a key in OpenSSL's older type. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

/* libcjose aborts the process at a misplaced "=", so it is given nothing but these. */
#define BASE64URL ALPHANUMERIC "-_"

enum { LEAST_KEY_BITS = 2048 };

static void release_token(void *token)
{
    cjose_jws_release(token);
}

bool jwt_parse(struct arena *arena, const char *text, struct jwt *jwt, struct error *err)
{
    uint8_t *claims;
    size_t size;

    *jwt = (struct jwt){0};
    if (text_has_only(text, BASE64URL "."))
        jwt->token = cjose_jws_import(text, strlen(text), NULL);
    arena_defer(arena, release_token, jwt->token);
    if (!jwt->token || !cjose_jws_get_plaintext(jwt->token, &claims, &size, NULL)
        || !json_parse_object(arena, (const char *)claims, size, &jwt->claims, err))
        return FAIL(err, ERROR_INVALID,
                    "this is no JSON Web Token in RS256; send the one that your CI gives its job");
    const json_t *header = cjose_jws_get_protected(jwt->token);
    if (!json_says(header, "alg", "RS256") || json_object_get(header, "crit"))
        return FAIL(err, ERROR_INVALID, "the token's algorithm must be plain RS256");
    jwt->key_id = json_text_at(header, "kid");
    return jwt->key_id || FAIL(err, ERROR_INVALID, "the token lacks the name of its key");
}

static bool allows(const json_t *key, const char *name, const char *value)
{
    return !json_object_get(key, name) || json_says(key, name, value);
}

/* With an exponent of 1, anyone could sign. */
static bool is_strong(const RSA *rsa)
{
    return RSA_bits(rsa) >= LEAST_KEY_BITS && BN_num_bits(RSA_get0_e(rsa)) > 1;
}

bool jwt_is_signed_by(const struct jwt *jwt, const json_t *key)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *modulus = json_text_at(key, "n"), *exponent = json_text_at(key, "e");

    if (!json_says(key, "kty", "RSA") || !allows(key, "use", "sig") || !allows(key, "alg", "RS256"))
        return false;
    if (!modulus || !exponent || !text_has_only(modulus, BASE64URL)
        || !text_has_only(exponent, BASE64URL))
        return false;
    cjose_jwk_t *imported = cjose_jwk_import_json(
        json_make(&scratch, "{ss ss ss}", "kty", "RSA", "n", modulus, "e", exponent), NULL);
    bool is_signed = imported && is_strong(cjose_jwk_get_keydata(imported, NULL))
                     && cjose_jws_verify(jwt->token, imported, NULL);

    cjose_jwk_release(imported);
    ERR_clear_error();
    return is_signed;
}
