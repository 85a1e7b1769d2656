#include "pkg/marker.h"

#include "pkg/name.h"
#include "pkg/specifier.h"
#include <stdio.h>

enum { MAX_DEPTH = 16, MAX_TOKEN_SIZE = 128 };

struct parser {
    const char *at;
    const struct marker_world *world;
    int depth;
    bool failed;
};

struct operand {
    char text[MAX_TOKEN_SIZE];
    bool of_platform; /* a variable that the platform decides; `text` is its value, or empty */
    bool is_open;     /* any other variable */
};

static bool take(struct parser *parser, const char *token)
{
    const char *rest = text_after(parser->at + strspn(parser->at, WHITE_SPACE), token);

    if (rest)
        parser->at = rest;
    return rest != NULL;
}

static const char *machine_of(struct platform platform)
{
    if (platform.arches == ARCH_X86_64)
        return platform.system == SYSTEM_WINDOWS ? "AMD64" : "x86_64";
    if (platform.arches == ARCH_AARCH64 && platform.system != SYSTEM_LINUX)
        return platform.system == SYSTEM_WINDOWS ? "ARM64" : "arm64";
    if (platform.arches == ARCH_AARCH64)
        return "aarch64";
    return platform.arches == ARCH_PPC64LE ? "ppc64le" : "";
}

/* NULL for a variable that has nothing to do with the platform. */
static const char *platform_value(const char *variable, struct platform platform)
{
    static const struct {
        const char *variable, *by_system[SYSTEM_OTHER + 1];
    } values[] = {
        {"platform_system", {"", "Linux", "Darwin", "Windows", ""}},
        {"sys_platform", {"", "linux", "darwin", "win32", ""}},
        {"os_name", {"", "posix", "posix", "nt", ""}},
    };

    EACH_OF(row, values)
        if (text_equal(row->variable, variable))
            return row->by_system[platform.system];
    return text_equal(variable, "platform_machine") ? machine_of(platform) : NULL;
}

static struct operand take_operand(struct parser *parser)
{
    struct operand operand = {0};
    const char *quote = take(parser, "'") ? "'" : take(parser, "\"") ? "\"" : NULL;

    if (!quote)
        parser->at += strspn(parser->at, WHITE_SPACE);
    size_t size = quote ? strcspn(parser->at, quote) : strspn(parser->at, LOWER_CASE "_.");
    memcpy(operand.text, parser->at, size < MAX_TOKEN_SIZE ? size : 0);
    parser->at += size;
    parser->failed |= quote ? !take(parser, quote) : !size;

    const char *value = quote ? NULL : platform_value(operand.text, parser->world->platform);
    operand.of_platform = value != NULL;
    operand.is_open = !quote && !value;
    if (value)
        snprintf(operand.text, sizeof operand.text, "%s", value);
    return operand;
}

static bool python_compares(struct dotted python, const char *variable, const char *sign,
                            const char *bound)
{
    AUTO_ARENA struct arena scratch = {0};
    struct specifier specifier;
    struct version version;

    python = text_equal(variable, "python_version") ? dotted_cut(python, 2) : python;
    return !specifier_parse(&scratch, text_format(&scratch, "%s%s", sign, bound), &specifier)
           || !version_parse(&scratch, dotted_text(&scratch, python), &version)
           || specifier_admits(&specifier, &version);
}

static bool has_extra(const char *extras, const char *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings given = text_split(&scratch, extras, ", ");

    EACH_STRING(extra, given)
        if (text_equal(name_normalize(&scratch, extra), name_normalize(&scratch, name)))
            return true;
    return false;
}

static bool take_comparison(struct parser *parser)
{
    struct operand left = take_operand(parser);
    bool negated = take(parser, "not") || take(parser, "!"), within = take(parser, "in");

    const struct marker_world *world = parser->world;
    char sign[8];

    parser->at += strspn(parser->at, WHITE_SPACE);
    snprintf(sign, sizeof sign, "%s%.*s", negated ? "!" : "", (int)strspn(parser->at, "=<>~"),
             parser->at);
    parser->at += strspn(parser->at, WHITE_SPACE "=<>~");

    struct operand right = take_operand(parser);
    if (left.is_open && world->extras && text_equal(left.text, "extra"))
        return has_extra(world->extras, right.text) != negated;
    if (left.is_open && world->python.count >= 2
        && text_is_one_of(left.text, "python_version python_full_version"))
        return python_compares(world->python, left.text, sign, right.text);
    if (left.is_open || right.is_open)
        return true;
    if ((left.of_platform && !*left.text) || (right.of_platform && !*right.text))
        return false;
    return (within ? strstr(right.text, left.text) != NULL : text_equal(left.text, right.text))
           != negated;
}

static bool take_alternatives(struct parser *parser);

static bool take_condition(struct parser *parser)
{
    if (!take(parser, "("))
        return take_comparison(parser);
    parser->failed |= ++parser->depth > MAX_DEPTH;

    bool holds = !parser->failed && take_alternatives(parser);
    parser->depth--;
    parser->failed |= !take(parser, ")");
    return holds;
}

static bool take_alternatives(struct parser *parser)
{
    bool any = false;

    do {
        bool all = take_condition(parser);
        while (!parser->failed && take(parser, "and"))
            all = take_condition(parser) && all;
        any |= all;
    } while (!parser->failed && take(parser, "or"));
    return any;
}

bool marker_holds(const char *marker, struct marker_world world)
{
    struct parser parser = {.at = marker, .world = &world};
    bool holds = !marker[strspn(marker, WHITE_SPACE)] || take_alternatives(&parser);

    return holds && !parser.failed && !parser.at[strspn(parser.at, WHITE_SPACE)];
}
