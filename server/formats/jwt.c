#include "formats/jwt.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <sodium.h>
#include <string.h>

enum { LEAST_KEY_BITS = 2048, MAX_NUMBER_BYTES = 1024 };

static bool decode(struct arena *arena, const char *text, struct buffer *bytes)
{
    size_t size = text ? strlen(text) : 0;

    *bytes = (struct buffer){.arena = arena, .data = arena_alloc(arena, size + 1)};
    return size
           && sodium_base642bin((unsigned char *)bytes->data, size, text, size, NULL, &bytes->size,
                                NULL, sodium_base64_VARIANT_URLSAFE_NO_PADDING)
                  == 0;
}

static bool decode_object(struct arena *arena, const char *text, json_t **object)
{
    struct buffer bytes;

    return decode(arena, text, &bytes)
           && json_parse_object(arena, bytes.data, bytes.size, object, &(struct error){0});
}

bool jwt_parse(struct arena *arena, const char *text, struct jwt *jwt, struct error *err)
{
    struct strings parts = text_fields(arena, text, '.');
    json_t *header;

    if (parts.count != 3 || !decode_object(arena, parts.items[0], &header)
        || !decode_object(arena, parts.items[1], &jwt->claims))
        return FAIL(err, ERROR_INVALID,
                    "this is no JSON Web Token; send the one that your CI gives its job");
    if (!text_equal(json_text_at(header, "alg"), "RS256") || json_object_get(header, "crit"))
        return FAIL(err, ERROR_INVALID, "the token's algorithm must be plain RS256");
    jwt->key_id = json_text_at(header, "kid");
    jwt->signed_part = text_slice(arena, text, (size_t)(strrchr(text, '.') - text));
    return (jwt->key_id && decode(arena, parts.items[2], &jwt->signature))
           || FAIL(err, ERROR_INVALID, "the token lacks a signature, or the name of its key");
}

static BIGNUM *read_number(const json_t *key, const char *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct buffer bytes;

    return decode(&scratch, json_text_at(key, name), &bytes) && bytes.size <= MAX_NUMBER_BYTES
               ? BN_bin2bn((unsigned char *)bytes.data, (int)bytes.size, NULL)
               : NULL;
}

/* NULL if it is none. */
static EVP_PKEY *read_rsa_key(const json_t *key)
{
    BIGNUM *modulus = read_number(key, "n"), *exponent = read_number(key, "e");
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
    OSSL_PARAM *parameters = NULL;
    EVP_PKEY *made = NULL;

    if (modulus && exponent && builder && context && BN_num_bits(modulus) >= LEAST_KEY_BITS
        && BN_num_bits(exponent) > 1
        && OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus)
        && OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent))
        parameters = OSSL_PARAM_BLD_to_param(builder);
    if (parameters && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &made, EVP_PKEY_PUBLIC_KEY, parameters);
    OSSL_PARAM_free(parameters);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_BLD_free(builder);
    BN_free(exponent);
    BN_free(modulus);
    return made;
}

static bool allows(const json_t *key, const char *name, const char *value)
{
    return !json_object_get(key, name) || text_equal(json_text_at(key, name), value);
}

bool jwt_is_signed_by(const struct jwt *jwt, const json_t *key)
{
    EVP_PKEY *rsa = text_equal(json_text_at(key, "kty"), "RSA") && allows(key, "use", "sig")
                            && allows(key, "alg", "RS256")
                        ? read_rsa_key(key)
                        : NULL;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_signed =
        rsa && context && EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, rsa) == 1
        && EVP_DigestVerify(context, (const unsigned char *)jwt->signature.data,
                            jwt->signature.size, (const unsigned char *)jwt->signed_part,
                            strlen(jwt->signed_part))
               == 1;

    EVP_MD_CTX_free(context);
    EVP_PKEY_free(rsa);
    ERR_clear_error();
    return is_signed;
}
