/* Files going out and coming in. */
#include "base/map.h"
#include "http/form.h"
#include "pkg/fact_input.h"
#include "registry/files/download.h"
#include "registry/publish/bundle_intake.h"
#include "registry/publish/patch_intake.h"
#include "registry/publish/publish.h"
#include "routes/handlers.h"

static bool redirect_to_bucket(struct call *call, const struct download *download)
{
    struct direct_url url = locate_url(&call->op, &download->location, call->parameters[1]);

    response_header(call->request, "Cache-Control",
                    url.cache_seconds
                        ? text_format(call->op.arena, "public, max-age=%d", url.cache_seconds)
                        : "no-store");
    response_header(call->request, "Location", url.text);
    call->request->response.status = 302;
    return true;
}

bool transfer_file_get(struct call *call)
{
    struct request *request = call->request;
    struct download *download = ARENA_NEW(call->op.arena, struct download);

    if (!download_find(&call->op, call->parameters[0], call->parameters[1], download))
        return false;
    /* A signed URL holds for one method and for a whole object. So the server itself answers HEAD,
     * and relays a bundle's member. */
    if (locate_is_remote(&download->location)) {
        if (text_equal(request->method, "GET") && download->size == download->location.blob.size)
            return redirect_to_bucket(call, download);
        if (!locate_expect(&download->location, call->op.err))
            return false;
        request->response.read = locate_read;
        request->response.source = &download->location;
    }
    response_header(request, "Content-Type", "application/octet-stream");
    response_header(request, "Cache-Control",
                    text_format(call->op.arena, "%s, max-age=31536000, immutable",
                                call->site->registry->private ? "private" : "public"));
    request->response.etag = download->sha256;
    request->response.body = download->text;
    request->response.fd = download->fd;
    request->response.offset = download->start;
    request->response.size = download->size;
    return true;
}

/* Counts the file alone, so that --max-upload does not depend on the form around it. */
static bool receive(void *context, const void *bytes, size_t size, struct error *err)
{
    struct call *call = context;

    call->received += size;
    if (call->received > call->site->max_upload)
        return FAIL(err, ERROR_TOO_LARGE,
                    "the file is larger than the %llu bytes that the server's --max-upload allows",
                    (unsigned long long)call->site->max_upload);
    return upload_receive(call->upload, bytes, size, err);
}

bool transfer_prepare(struct call *call, bool (*keeps_field)(const char *key))
{
    /* Uploaders repeat the metadata, its long description included, in the form. */
    call->request->body_limit = call->site->max_upload + 4 * MIB;
    return form_expect(call->request, (struct file_sink){receive, call}, keeps_field)
           && upload_begin(&call->op, &call->upload);
}

/* twine can add only to the query, so that counts as part of the form. A bundle's projects add up,
 * and facts have their own rule for what agrees. */
static bool read_fields(struct call *call, struct pairs *fields)
{
    struct arena *arena = call->op.arena;
    struct map given = {.arena = arena};

    *fields = form_fields(call->request->form);
    EACH(parameter, call->request->query)
        PUSH(arena, *fields, *parameter);
    EACH(field, *fields) {
        const char *key = text_lower(arena, field->key),
                   **earlier = map_at(&given, key, sizeof(char *));
        if (*earlier && !text_equal(*earlier, field->value) && !text_equal(key, "project")
            && !fact_input_is_declarable(key))
            return FAIL(call->op.err, ERROR_INVALID, "%.80s is given twice; give it once", key);
        *earlier = field->value;
    }
    return true;
}

bool transfer_upload_post(struct call *call)
{
    struct pairs fields;
    json_t *answer;

    publish_warn_of_unread(&call->op, form_unread_keys(call->request->form));
    return read_fields(call, &fields)
           && publish_finish(call->upload, form_filename(call->request->form), fields, &answer)
           && call_json(call, answer);
}

bool transfer_bundle_post(struct call *call)
{
    struct pairs fields;
    json_t *answer;

    return read_fields(call, &fields) && bundle_intake_add(call->upload, fields, &answer)
           && call_json(call, answer);
}

bool transfer_patch_post(struct call *call)
{
    struct pairs fields;
    json_t *answer;

    return read_fields(call, &fields)
           && patch_intake_attach(call->upload, call->parameters[0], pairs_get(fields, "target"),
                                  &answer)
           && call_json(call, answer);
}
