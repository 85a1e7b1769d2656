#include "pkg/marker.h"

#include "pkg/name.h"
#include "pkg/specifier.h"

#define IMPLEMENTATION                                                                             \
    "platform_python_implementation platform.python_implementation python_implementation"

enum { MAX_DEPTH = 16 };

struct parser {
    struct arena *arena;
    const char *at;
    const struct marker_world *world;
    int depth;
    bool failed;
};

struct operand {
    const char *variable; /* NULL for a literal */
    const char *value;    /* NULL if it is not known; empty if the platform does not tell it */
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

static const char *value_of(struct parser *parser, const char *variable)
{
    static const struct {
        const char *variables, *by_system[SYSTEM_OTHER + 1];
    } systems[] = {
        {"platform_system", {"", "Linux", "Darwin", "Windows", ""}},
        {"sys_platform sys.platform", {"", "linux", "darwin", "win32", ""}},
        {"os_name os.name", {"", "posix", "posix", "nt", ""}},
    };
    static const struct {
        const char *variables, *tag, *value;
    } pythons[] = {
        {"implementation_name", "cp", "cpython"},
        {"implementation_name", "pp", "pypy"},
        {IMPLEMENTATION, "cp", "CPython"},
        {IMPLEMENTATION, "pp", "PyPy"},
    };
    const struct marker_world *world = parser->world;
    const struct python *python = &world->python;

    EACH_OF(row, systems)
        if (text_is_one_of(variable, row->variables))
            return row->by_system[world->platform.system];
    EACH_OF(row, pythons)
        if (text_is_one_of(variable, row->variables)
            && text_equal(python->implementation, row->tag))
            return row->value;
    if (text_is_one_of(variable, "platform_machine platform.machine"))
        return machine_of(world->platform);
    if (text_equal(variable, "python_version") && python->version.count >= 2)
        return dotted_text(parser->arena, dotted_cut(python->version, 2));
    if (text_equal(variable, "implementation_version") && !text_equal(python->implementation, "cp"))
        return NULL;
    if (text_is_one_of(variable, "python_full_version implementation_version")
        && python->version.count > 2)
        return dotted_text(parser->arena, python->version);
    return text_equal(variable, "extra") ? world->extras : NULL;
}

static const char *take_span(struct parser *parser, size_t size)
{
    parser->at += size;
    return text_slice(parser->arena, parser->at - size, size);
}

static struct operand take_operand(struct parser *parser)
{
    parser->at += strspn(parser->at, WHITE_SPACE);
    if (take(parser, "'") || take(parser, "\"")) {
        const char quote[] = {parser->at[-1], 0};
        const char *literal = take_span(parser, strcspn(parser->at, quote));
        parser->failed |= !take(parser, quote);
        return (struct operand){NULL, literal};
    }

    const char *variable = take_span(parser, strspn(parser->at, LOWER_CASE "_."));
    parser->failed |= !*variable;
    return (struct operand){variable, value_of(parser, variable)};
}

static bool has_extra(struct arena *arena, const char *extras, const char *name)
{
    EACH_PIECE(extra, arena, extras, ", ")
        if (text_equal(name_normalize(arena, extra), name_normalize(arena, name)))
            return true;
    return false;
}

/* As versions, where a version's variable is compared and both sides can be read so. */
static bool compares(struct arena *arena, struct operand left, const char *sign,
                     struct operand right)
{
    bool is_negated = text_is_one_of(sign, "!= notin");
    const char *variable = left.variable ? left.variable : right.variable;
    struct specifier specifier;
    struct version version;

    if (text_equal(left.variable, "extra"))
        return has_extra(arena, left.value, right.value) != is_negated;
    if (text_equal(right.variable, "extra"))
        return has_extra(arena, right.value, left.value) != is_negated;
    if ((left.variable && !*left.value) || (right.variable && !*right.value))
        return false;
    if (text_ends(sign, "in"))
        return (strstr(right.value, left.value) != NULL) != is_negated;
    if (variable && text_ends(variable, "_version")
        && specifier_parse(arena, text_format(arena, "%s%s", sign, right.value), &specifier))
        return version_parse(arena, left.value, &version) && specifier_admits(&specifier, &version);
    return strchr(sign, '=') && text_equal(left.value, right.value) != is_negated;
}

static enum answer take_comparison(struct parser *parser)
{
    struct operand left = take_operand(parser);
    const char *sign = "in";

    if (take(parser, "not")) {
        sign = "notin";
        parser->failed |= !take(parser, "in");
    } else if (!take(parser, "in")) {
        parser->at += strspn(parser->at, WHITE_SPACE);
        sign = take_span(parser, strspn(parser->at, "=<>~!"));
        parser->failed |= !*sign;
    }

    struct operand right = take_operand(parser);
    if (!left.value || !right.value)
        return ANSWER_UNKNOWN;
    return compares(parser->arena, left, sign, right) ? ANSWER_YES : ANSWER_NO;
}

static enum answer take_alternatives(struct parser *parser);

static enum answer take_condition(struct parser *parser)
{
    if (!take(parser, "("))
        return take_comparison(parser);
    parser->failed |= ++parser->depth > MAX_DEPTH;

    enum answer answer = parser->failed ? ANSWER_NO : take_alternatives(parser);
    parser->depth--;
    parser->failed |= !take(parser, ")");
    return answer;
}

/* "and" gives the worst answer, and "or" the best. */
static enum answer take_alternatives(struct parser *parser)
{
    enum answer any = ANSWER_NO;

    do {
        enum answer all = ANSWER_YES;
        do {
            enum answer one = take_condition(parser);
            all = one > all ? one : all;
        } while (!parser->failed && take(parser, "and"));
        any = all < any ? all : any;
    } while (!parser->failed && take(parser, "or"));
    return any;
}

enum answer marker_answer(const char *marker, struct marker_world world)
{
    AUTO_ARENA struct arena scratch = {0};
    struct parser parser = {&scratch, marker, .world = &world};

    if (!marker[strspn(marker, WHITE_SPACE)])
        return ANSWER_YES;

    enum answer answer = take_alternatives(&parser);
    if (parser.failed || parser.at[strspn(parser.at, WHITE_SPACE)])
        return ANSWER_NO;
    if (answer != ANSWER_UNKNOWN || world.python.version.count != 2)
        return answer;
    /* It may be the same for every patch of that Python. */
    struct dotted *python = &world.python.version;
    python->count = 3;
    python->part[2] = 0;
    answer = marker_answer(marker, world);
    while (answer != ANSWER_UNKNOWN && python->part[2]++ < MARKER_LAST_PATCH)
        if (marker_answer(marker, world) != answer)
            return ANSWER_UNKNOWN;
    return answer;
}
