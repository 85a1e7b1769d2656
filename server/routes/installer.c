#include "routes/installer.h"

#include "base/embedded.h"
#include "routes/handlers.h"

static bool send_script(struct call *call, const char *text)
{
    /* It holds the address that this client used, so no shared cache may keep it. */
    response_header(call->request, "Cache-Control", "no-store");
    response_text(call->request, "text/plain; charset=utf-8", text);
    return true;
}

bool installer_shell_get(struct call *call)
{
    struct arena *arena = call->op.arena;

    return send_script(call, text_replace(arena, embedded_find("www/install.sh")->text,
                                          "BASE_URL_GOES_HERE",
                                          text_shell_quoted(arena, call->op.base.text)));
}

/* After those that it imports. `added` has the names of those that are there already. */
static void add_module(struct buffer *script, struct strings *added, const char *name)
{
    struct arena *arena = script->arena;
    struct buffer own = {.arena = arena};
    bool is_in_import = false;

    if (strings_contain(*added, name))
        return;
    PUSH(arena, *added, name);

    struct strings lines = text_fields(
        arena, embedded_find(text_format(arena, "www/installer/%s.py", name))->text, '\n');
    EACH_STRING(line, lines) {
        const char *imported = text_after(line, "from .");
        if (imported) {
            add_module(script, added, text_slice(arena, imported, strcspn(imported, " ")));
            is_in_import = text_ends(line, "(");
        } else if (is_in_import) {
            is_in_import = !text_equal(line, ")");
        } else {
            buffer_format(&own, "%s\n", line);
        }
    }
    buffer_add(script, buffer_text(&own));
}

const char *installer_program(struct arena *arena, const char *module, const char *base)
{
    struct buffer script = {.arena = arena};
    struct strings added = {0};

    add_module(&script, &added, "console");
    add_module(&script, &added, module);
    return text_replace(arena, buffer_text(&script), "\"BASE_URL_GOES_HERE\"",
                        json_to_text(arena, json_keep(arena, json_text(base)), JSON_ENSURE_ASCII));
}

bool installer_python_get(struct call *call)
{
    return send_script(call, installer_program(call->op.arena, "main", call->op.base.text));
}
