#include "http/form.h"

#include <microhttpd.h>
#include <strings.h>

#include "base/utf8.h"

struct form {
    struct request *request;
    struct MHD_PostProcessor *parser;
    struct file_sink sink;
    bool (*keeps)(const char *key);
    const char *filename;
    struct pairs fields;
    struct strings unread; /* keys */
    struct buffer value;   /* of the last field */
    size_t kept_size;
    uint64_t file_size;
};

static bool take_file(struct form *form, const char *filename, const char *bytes, uint64_t offset,
                      size_t size)
{
    struct error *err = &form->request->err;

    if (!filename)
        return FAIL(err, ERROR_INVALID,
                    "the part 'content' has no file name; with curl, write -F content=@FILE");
    if (offset != form->file_size)
        return FAIL(err, ERROR_INVALID,
                    "there are several parts named 'content'; send one file a request");
    if (!form->filename)
        form->filename = text_copy(&form->request->arena, filename);
    form->file_size += size;
    return form->sink.write(form->sink.context, bytes, size, err);
}

static bool take_field(struct form *form, const char *key, const char *bytes, uint64_t offset,
                       size_t size)
{
    struct arena *arena = &form->request->arena;
    struct error *err = &form->request->err;

    if (offset == 0) {
        form->value = (struct buffer){.arena = arena};
        pairs_add(arena, &form->fields, text_copy(arena, key), "");
    }
    form->kept_size += size;
    if (form->fields.count > FORM_MAX_FIELDS || form->kept_size > FORM_MAX_KEPT_SIZE)
        return FAIL(err, ERROR_TOO_LARGE, "the form has more than %d fields or %d bytes in them",
                    FORM_MAX_FIELDS, FORM_MAX_KEPT_SIZE);
    if (offset + size > FORM_MAX_FIELD_SIZE)
        return FAIL(err, ERROR_TOO_LARGE, "the field '%.80s' is longer than %d bytes", key,
                    FORM_MAX_FIELD_SIZE);
    if (memchr(bytes, '\0', size))
        return FAIL(err, ERROR_INVALID, "the field '%.80s' must be UTF-8 text", key);
    buffer_add_bytes(&form->value, bytes, size);
    form->fields.items[form->fields.count - 1].value = form->value.data;
    return true;
}

static bool pass_over(struct form *form, const char *key)
{
    enum { MAX_KEY = 80 };

    if (form->unread.count < FORM_MAX_FIELDS && strlen(key) <= MAX_KEY
        && !strings_contain(form->unread, key))
        PUSH(&form->request->arena, form->unread, text_copy(&form->request->arena, key));
    return true;
}

static enum MHD_Result take_part(void *context, enum MHD_ValueKind kind, const char *key,
                                 const char *filename, const char *content_type,
                                 const char *encoding, const char *bytes, uint64_t offset,
                                 size_t size)
{
    struct form *form = context;
    bool taken;

    (void)kind, (void)content_type, (void)encoding;
    if (!key)
        taken = FAIL(&form->request->err, ERROR_INVALID,
                     "a part of the form has no name in double quotes");
    else if (size == 0) /* an empty field, or only a read that ended at a part's start */
        taken = true;
    else if (text_equal(key, "content"))
        taken = take_file(form, filename, bytes, offset, size);
    else if (!form->keeps || form->keeps(key))
        taken = take_field(form, key, bytes, offset, size);
    else
        taken = pass_over(form, key);
    return taken ? MHD_YES : MHD_NO;
}

/* Returns whether the body was complete. */
static bool close_parser(struct form *form)
{
    struct MHD_PostProcessor *parser = form->parser;

    form->parser = NULL;
    return parser && MHD_destroy_post_processor(parser) == MHD_YES;
}

static void release_form(void *form)
{
    close_parser(form);
}

bool form_expect(struct request *request, struct file_sink sink, bool (*keeps)(const char *key))
{
    static const char multipart[] = "multipart/form-data";
    const char *type = request_header(request, "Content-Type");
    char *boundary = type ? strstr(type, "boundary=") : NULL;
    struct form *form =
        ARENA_MAKE(&request->arena, struct form, .request = request, .sink = sink, .keeps = keeps);

    if (boundary && strncasecmp(type, multipart, strlen(multipart)) == 0) {
        /* The parser would take any later parameter as part of the boundary. */
        *strchrnul(boundary, ';') = '\0';
        form->parser = MHD_create_post_processor(request->connection, 64 * KIB, take_part, form);
    }
    if (!form->parser)
        return FAIL(
            &request->err, ERROR_INVALID,
            "the body must be multipart/form-data, with the file in a part named 'content'");
    arena_defer(&request->arena, release_form, form);
    request->form = form;
    return true;
}

bool form_feed(struct form *form, const char *bytes, size_t size)
{
    struct error *err = &form->request->err;

    if (MHD_post_process(form->parser, bytes, size) == MHD_YES)
        return true;
    return err->kind == ERROR_NONE
           && FAIL(err, ERROR_INVALID, "the body is not well-formed multipart/form-data");
}

bool form_finish(struct form *form)
{
    struct error *err = &form->request->err;

    if (!close_parser(form))
        return FAIL(err, ERROR_INVALID,
                    "the body was cut short before its closing boundary; send it again");
    if (!form->filename)
        return FAIL(err, ERROR_INVALID,
                    "the file is missing or empty; send it in a part named 'content'");
    EACH(field, form->fields)
        if (!utf8_is_valid(field->value, strlen(field->value)))
            return FAIL(err, ERROR_INVALID, "the field '%.80s' must be UTF-8 text", field->key);
    return true;
}

struct pairs form_fields(const struct form *form)
{
    return form->fields;
}

const char *form_filename(const struct form *form)
{
    return form->filename;
}

struct strings form_unread_keys(const struct form *form)
{
    return form->unread;
}

struct typed_form {
    struct pairs fields;
    struct buffer value; /* of the last field */
};

static enum MHD_Result take_typed(void *context, enum MHD_ValueKind kind, const char *key,
                                  const char *filename, const char *content_type,
                                  const char *encoding, const char *bytes, uint64_t offset,
                                  size_t size)
{
    struct typed_form *form = context;
    struct arena *arena = form->value.arena;

    (void)kind, (void)filename, (void)content_type, (void)encoding;
    if (!size || form->fields.count > FORM_MAX_FIELDS)
        return MHD_YES;
    if (offset == 0) {
        form->value = (struct buffer){.arena = arena};
        pairs_add(arena, &form->fields, text_copy(arena, key), "");
    }
    for (size_t i = 0; i < size; i++)
        buffer_add_bytes(&form->value, bytes[i] ? &bytes[i] : "?", 1);
    form->fields.items[form->fields.count - 1].value = form->value.data;
    return MHD_YES;
}

bool form_read_urlencoded(struct request *request, struct pairs *fields)
{
    static const char urlencoded[] = MHD_HTTP_POST_ENCODING_FORM_URLENCODED;
    const char *type = request_header(request, "Content-Type");
    struct typed_form form = {.value.arena = &request->arena};
    struct MHD_PostProcessor *parser = NULL;
    bool is_read = !request->body.size;

    if (!is_read && type && strncasecmp(type, urlencoded, strlen(urlencoded)) == 0)
        parser = MHD_create_post_processor(request->connection, KIB, take_typed, &form);
    if (parser) {
        is_read = MHD_post_process(parser, request->body.data, request->body.size) == MHD_YES;
        is_read &= MHD_destroy_post_processor(parser) == MHD_YES;
    }
    EACH(field, form.fields)
        utf8_repair((char *)field->value);
    *fields = form.fields;
    return is_read
           || FAIL(&request->err, ERROR_INVALID,
                   "the body must be %s; with curl, use --data-urlencode", urlencoded);
}
