/* The body of a page's form. */
#include <microhttpd.h>

#include "base/url.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "http/form.h"

/* These two replace the library's, which would need a connection. */
const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                        const char *key)
{
    (void)connection, (void)kind, (void)key;
    return MHD_HTTP_POST_ENCODING_FORM_URLENCODED;
}

enum MHD_Result MHD_lookup_connection_value_n(struct MHD_Connection *connection,
                                              enum MHD_ValueKind kind, const char *key,
                                              size_t key_size, const char **value,
                                              size_t *value_size)
{
    (void)key_size;
    *value = MHD_lookup_connection_value(connection, kind, key);
    if (value_size)
        *value_size = strlen(*value);
    return MHD_YES;
}

/* Every byte but NUL comes through as it was escaped. */
static void try_escaped(const uint8_t *bytes, size_t size)
{
    struct request request = {.connection = (void *)&request, .body.arena = &request.arena};
    char *text = text_slice(&request.arena, (const char *)bytes, size);
    struct pairs fields;

    buffer_format(&request.body, "empty=&text=%s&last=a+b", url_encode(&request.arena, text));
    utf8_repair(text);
    DEMAND(form_read_urlencoded(&request, &fields));
    DEMAND(text_equal(pairs_get(fields, "text"), *text ? text : NULL));
    DEMAND(text_equal(pairs_get(fields, "last"), "a b"));
    arena_release(&request.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct request request = {.connection = (void *)&request, .body.arena = &request.arena};
    struct pairs fields;

    buffer_add_bytes(&request.body, bytes, size);
    if (form_read_urlencoded(&request, &fields))
        EACH(field, fields)
            DEMAND(utf8_is_valid(field->value, strlen(field->value)));
    arena_release(&request.arena);
    try_escaped(bytes, size);
    return 0;
}
