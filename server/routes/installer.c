/* The installer, and the shell script that hands over to it. */
#include "base/embedded.h"
#include "routes/handlers.h"

static bool send_script(struct call *call, const char *text, const char *mark, const char *base)
{
    /* It holds the address that this client used, so no shared cache may keep it. */
    response_header(call->request, "Cache-Control", "no-store");
    response_text(call->request, "text/plain; charset=utf-8",
                  text_replace(call->op.arena, text, mark, base));
    return true;
}

bool installer_shell_get(struct call *call)
{
    return send_script(call, embedded_find("www/install.sh")->text, "BASE_URL_GOES_HERE",
                       text_shell_quoted(call->op.arena, call->op.base.text));
}

/* Its modules become one file, in which they need not import each other. The last one starts it, so
 * a download that was cut short changes nothing. */
bool installer_python_get(struct call *call)
{
    struct arena *arena = call->op.arena;
    struct strings modules = text_split(arena,
                                        "console server request_lines machine sources guard "
                                        "environment bundles wheels trial plan main",
                                        " ");
    struct buffer script = {.arena = arena};

    EACH_STRING(module, modules) {
        struct strings lines = text_fields(
            arena, embedded_find(text_format(arena, "www/installer/%s.py", module))->text, '\n');
        EACH_STRING(line, lines)
            if (!text_starts(line, "from ."))
                buffer_format(&script, "%s\n", line);
    }
    return send_script(
        call, buffer_text(&script), "\"BASE_URL_GOES_HERE\"",
        json_to_text(arena, json_keep(arena, json_text(call->op.base.text)), JSON_ENSURE_ASCII));
}
