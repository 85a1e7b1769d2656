/* Identity tokens, an issuer's keys, and a wheel's variant.json. */
#include "formats/jwt.h"
#include "fuzz.h"
#include "pkg/variant.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = text_slice(&arena, (const char *)bytes, size);
    struct error err;
    struct jwt jwt;
    json_t *document;

    /* The claims stand in for a key, so that one input reaches both readers. */
    if (jwt_parse(&arena, text, &jwt, &err))
        DEMAND(!jwt_is_signed_by(&jwt, jwt.claims));
    /* A key as plain JSON mutates more easily. The token is {"alg":"RS256","kid":"a"} and {}. */
    if (json_parse_object(&arena, text, strlen(text), &document, &err)) {
        DEMAND(jwt_parse(&arena, "eyJhbGciOiJSUzI1NiIsImtpZCI6ImEifQ.e30.AAAA", &jwt, &err));
        DEMAND(!jwt_is_signed_by(&jwt, document));
    }
    if (variant_read(&arena, text, "cu128", &document, &err)) {
        struct package package = {.name.variant = "cu128"};
        json_t *all = json_keep(&arena, json_object());
        facts_set(&arena, &package.facts, (struct fact){VARIANT_DOCUMENT, text, ""});
        for (int time = 0; time < 2; time++)
            DEMAND(variant_merge(&arena, &package, all, &err) && json_equal(all, document));
    }
    return 0;
}
