/* Pages for people. */
#include "base/embedded.h"
#include "base/message.h"
#include "http/form.h"
#include "pages/sheet.h"
#include "routes/handlers.h"

#define HTML_TYPE "text/html; charset=utf-8"
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

static struct page page_of(struct call *call)
{
    struct request *request = call->request;
    const struct language *chosen = language_named(pairs_get(request->query, "lang"));
    const struct language *language =
        chosen ? chosen
               : language_preferred(call->op.arena, request_header(request, "Accept-Language"));

    call->op.language = language->code;
    return (struct page){
        .op = &call->op,
        .templates = call->site->templates,
        .language = language,
        .links_name_language = chosen != NULL,
        .subject = call->parameters[0],
        .query = pairs_without(call->op.arena, request->query, "lang"),
    };
}

static void add_headers(struct call *call, const struct page *page)
{
    response_header(call->request, "Vary", "Accept-Language");
    response_header(call->request, "Content-Language", page->language->tag);
    response_header(call->request, "Content-Security-Policy", POLICY);
    response_header(call->request, "Referrer-Policy", "same-origin");
}

static bool send_page(struct call *call, struct page page, bool (*render)(struct page *))
{
    if (!render(&page))
        return false;
    add_headers(call, &page);
    if (!page.refused && !text_equal(call->request->method, "POST"))
        return call_document(call, HTML_TYPE, page.html);
    if (page.refused) {
        call->request->response.status = http_status_of(call->op.err->kind);
        call->request->response.reason = call->op.err->message;
    }
    response_header(call->request, "Cache-Control", "no-store");
    response_text(call->request, HTML_TYPE, page.html);
    return true;
}

bool pages_refusal(struct call *call, unsigned status, const char *detail)
{
    struct page page = page_of(call);

    page.query = (struct pairs){0};
    if (!page_error(&page, status, detail))
        return false;
    add_headers(call, &page);
    response_text(call->request, HTML_TYPE, page.html);
    return true;
}

static bool send_sheet(struct call *call, struct page page, const char *format)
{
    bool is_csv = text_equal(format, "csv");
    const char *text;

    if (!is_csv && !text_equal(format, "markdown"))
        return FAIL_SAYING(call->op.err, ERROR_INVALID, "refusal.format");
    page.query = pairs_without(call->op.arena, page.query, "format");
    if (!sheet_write(&page, is_csv ? SHEET_CSV : SHEET_MARKDOWN, &text))
        return false;
    add_headers(call, &page);
    /* Markdown is for copying from, so it opens in the browser. */
    if (is_csv)
        response_header(call->request, "Content-Disposition", "attachment; filename=builds.csv");
    return call_document(call, is_csv ? "text/csv; charset=utf-8" : "text/plain; charset=utf-8",
                         text);
}

bool pages_answer(struct call *call)
{
    return send_page(call, page_of(call), call->route->page);
}

bool pages_table_get(struct call *call)
{
    const char *format = pairs_get(call->request->query, "format");

    return format ? send_sheet(call, page_of(call), format)
                  : send_page(call, page_of(call), page_table);
}

bool pages_find_post(struct call *call)
{
    struct page page = page_of(call);

    return form_read_urlencoded(call->request, &page.query) && send_page(call, page, page_find);
}

bool pages_static_get(struct call *call)
{
    static const struct pair types[] = {{".css", "text/css; charset=utf-8"},
                                        {".js", "text/javascript; charset=utf-8"},
                                        {".svg", "image/svg+xml"}};
    const char *name = call->parameters[0];
    const struct embedded *file = embedded_find(text_format(call->op.arena, "www/static/%s", name));

    EACH_OF(type, types)
        if (file && text_ends(name, type->key))
            return call_document(call, type->value, file->text);
    return FAIL_SAYING(call->op.err, ERROR_NOT_FOUND, "refusal.no-static");
}

/* A browser asks for a password only when it is challenged, and then sends it with every page. */
bool pages_login_get(struct call *call)
{
    if (!call->op.actor.token)
        return FAIL_SAYING(call->op.err, ERROR_UNAUTHENTICATED, "refusal.login", NULL);
    response_redirect(call->request, 303, text_format(call->op.arena, "%s/", call->op.base.path));
    return true;
}
