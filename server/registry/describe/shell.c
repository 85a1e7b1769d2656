#include "registry/describe/shell.h"

const char *shell_with_token(const struct op *op, const char *text, const char *token)
{
    const char *base = op->base.text, *at = op_needs_token(op) && base ? strstr(text, base) : NULL;

    if (!at)
        return text;
    at = strstr(at, "://") + strlen("://");
    return text_format(op->arena, "%.*s__token__:%s@%s", (int)(at - text), text, token, at);
}

static bool suits_double_quotes(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!strchr(ALPHANUMERIC " ._-+*,;:/=<>~@#%&?()[]'", *at) && !text_starts(at, "!="))
            return false;
    return true;
}

const char *shell_word(const struct op *op, enum system system, const char *text)
{
    struct arena *arena = op->arena;
    const char *token = system == SYSTEM_WINDOWS ? "${env:WHEELYARD_TOKEN}" : "${WHEELYARD_TOKEN}";
    bool has_token = shell_with_token(op, text, token) != text;

    if (!has_token && (system == SYSTEM_LINUX || system == SYSTEM_MACOS))
        return text_shell_word(arena, text);
    /* A batch file takes what lies between two percent signs for a variable. */
    if (system == SYSTEM_WINDOWS)
        text = text_replace(arena, text_replace(arena, text, "%2B", "+"), "%2C", ",");
    if (!has_token && text_has_only(text, ALPHANUMERIC "._-+=:/%"))
        return text;
    return suits_double_quotes(text)
               ? text_format(arena, "\"%s\"", shell_with_token(op, text, token))
               : text_shell_quoted(arena, text);
}

const char *shell_powershell_quoted(struct arena *arena, const char *text)
{
    static const char *const quotes[] = {"'", "\u2018", "\u2019", "\u201a", "\u201b"};

    EACH_OF(quote, quotes)
        text = text_replace(arena, text, *quote, text_format(arena, "%s%s", *quote, *quote));
    return text_format(arena, "'%s'", text);
}
