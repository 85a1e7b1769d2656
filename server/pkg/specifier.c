#include "pkg/specifier.h"

#include <strings.h>

enum comparison { IDENTICAL, COMPATIBLE, EQUAL, NOT_EQUAL, AT_MOST, AT_LEAST, BELOW, ABOVE };

/* A sign stands before any other that it starts with. */
static const char *const signs[] = {"===", "~=", "==", "!=", "<=", ">=", "<", ">"};

struct specifier_clause {
    enum comparison comparison;
    const char *text;
    struct version version;
    bool wildcard;
};

static bool parse_operand(struct arena *arena, struct specifier_clause *clause)
{
    bool equality = clause->comparison == EQUAL || clause->comparison == NOT_EQUAL;
    const struct version *version = &clause->version;

    if (strpbrk(clause->text, WHITE_SPACE))
        return false;
    if (clause->comparison == IDENTICAL)
        return !strpbrk(clause->text, ";)");
    clause->wildcard = text_ends(clause->text, ".*");
    size_t size = strlen(clause->text) - (clause->wildcard ? 2 : 0);
    if (!version_parse(arena, text_slice(arena, clause->text, size), &clause->version))
        return false;
    if (clause->wildcard)
        return equality && !version->pre && !version->post && !version->dev && !version->local;
    if (clause->comparison == COMPATIBLE && version->release.count < 2)
        return false;
    return equality || !version->local;
}

static bool parse_clause(struct arena *arena, const char *text, struct specifier_clause *clause)
{
    EACH_OF(sign, signs) {
        const char *operand = text_after(text, *sign);
        if (operand) {
            clause->comparison = (enum comparison)(sign - signs);
            clause->text = text_trim(arena, operand);
            return parse_operand(arena, clause);
        }
    }
    return false;
}

bool specifier_parse(struct arena *arena, const char *text, struct specifier *specifier)
{
    enum { MAX_SIZE = 1024 };

    *specifier = (struct specifier){0};
    if (strlen(text) > MAX_SIZE)
        return false;
    EACH_PIECE(piece, arena, text, ",") {
        struct specifier_clause clause = {0};
        const char *trimmed = text_trim(arena, piece);
        if (!*trimmed)
            continue;
        if (!parse_clause(arena, trimmed, &clause))
            return false;
        PUSH(arena, *specifier, clause);
    }
    return true;
}

static bool has_prefix(const struct version *version, const struct version *prefix, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!text_equal(i < version->release.count ? version->release.items[i] : "0",
                        prefix->release.items[i]))
            return false;
    return text_equal(version->epoch, prefix->epoch);
}

static bool is_equal(const struct specifier_clause *clause, const struct version *version)
{
    if (clause->wildcard)
        return has_prefix(version, &clause->version, clause->version.release.count);
    return version_meets_pin(version, &clause->version);
}

/* "<V" leaves out the pre-releases of V, unless V is one. */
static bool is_below(const struct version *version, struct version bound)
{
    if (!bound.pre && !bound.dev)
        bound.dev = "0";
    return version_compare(version, &bound) < 0;
}

/* ">V" leaves out the post-releases of V, unless V is one. */
static bool is_above(struct version version, const struct version *bound)
{
    if (version.post && !bound->post && !bound->dev)
        version.post = version.dev = NULL;
    return version_compare(&version, bound) > 0;
}

static bool clause_admits(const struct specifier_clause *clause, const struct version *version)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct version *bound = &clause->version;
    struct version public = version_public(version);

    switch (clause->comparison) {
    case IDENTICAL:
        return strcasecmp(clause->text, version_text(&scratch, version)) == 0;
    case COMPATIBLE:
        return version_compare(&public, bound) >= 0
               && has_prefix(version, bound, bound->release.count - 1);
    case EQUAL:
        return is_equal(clause, version);
    case NOT_EQUAL:
        return !is_equal(clause, version);
    case AT_MOST:
        return version_compare(&public, bound) <= 0;
    case AT_LEAST:
        return version_compare(&public, bound) >= 0;
    case BELOW:
        return is_below(&public, *bound);
    case ABOVE:
        return is_above(public, bound);
    }
    return false;
}

bool specifier_admits(const struct specifier *specifier, const struct version *version)
{
    EACH(clause, *specifier)
        if (!clause_admits(clause, version))
            return false;
    return true;
}

static bool admits_final(const struct specifier *specifier, struct dotted release)
{
    AUTO_ARENA struct arena scratch = {0};
    struct version version;

    return version_parse(&scratch, dotted_text(&scratch, release), &version)
           && specifier_admits(specifier, &version);
}

static struct dotted release_named(struct arena *arena, const struct specifier_clause *clause)
{
    if (clause->comparison == IDENTICAL)
        return dotted_prefix(clause->text, NULL);
    return dotted_prefix(strings_join(arena, clause->version.release, "."), NULL);
}

/* What it admits is a union of intervals. Each begins at a release that a clause names, or at the
 * patch, minor or major after one. So only these are tried. */
struct dotted specifier_first_release(const struct specifier *specifier, struct dotted from)
{
    AUTO_ARENA struct arena scratch = {0};
    struct dotted first = {0};

    from = (struct dotted){3, {from.part[0], from.part[1], from.part[2]}};
    if (admits_final(specifier, from))
        return from;
    EACH(clause, *specifier) {
        struct dotted named = release_named(&scratch, clause);
        int major = named.part[0], minor = named.part[1], patch = named.part[2];
        const struct dotted starts[] = {{3, {major, minor, patch}},
                                        {3, {major, minor, patch + 1}},
                                        {3, {major, minor + 1}},
                                        {3, {major + 1}}};
        EACH_OF(start, starts)
            if (dotted_compare(*start, from) > 0
                && (!first.count || dotted_compare(*start, first) < 0)
                && admits_final(specifier, *start))
                first = *start;
    }
    return first;
}

bool specifier_admits_series(const struct specifier *specifier, struct dotted series)
{
    if (series.count >= 3)
        return admits_final(specifier, dotted_cut(series, 3));

    struct dotted first = specifier_first_release(specifier, series);
    return first.count && dotted_compare(first, series) == 0;
}

struct dotted specifier_only_minor(const struct specifier *specifier)
{
    struct dotted minor = dotted_cut(specifier_first_release(specifier, (struct dotted){0}), 2),
                  next = {2, {minor.part[0], minor.part[1] + 1}};

    if (specifier_first_release(specifier, next).count)
        return (struct dotted){0};
    return minor;
}

const char *specifier_key_start(struct arena *arena, const struct specifier *specifier)
{
    EACH(clause, *specifier)
        if (clause->comparison == EQUAL)
            return version_key_start(arena, &clause->version);
    return "";
}

bool specifier_names_prerelease(const struct specifier *specifier)
{
    EACH(clause, *specifier)
        if (clause->comparison != NOT_EQUAL && version_is_prerelease(&clause->version))
            return true;
    return false;
}

/* A range begins at a version that a clause names, just above one, or after its series. */
static bool meet_near(struct arena *arena, const struct version *bound, const struct specifier *one,
                      const struct specifier *other)
{
    struct version above = {.epoch = bound->epoch}, next = above;
    int64_t last = 0;

    EACH_STRING(part, bound->release) {
        PUSH(arena, above.release, part);
        PUSH(arena, next.release, part);
    }
    for (int i = 0; i < 4; i++)
        PUSH(arena, above.release, i < 3 ? "0" : "1");
    if (next.release.items && text_to_number(next.release.items[next.release.count - 1], &last)
        && last < INT64_MAX)
        next.release.items[next.release.count - 1] =
            text_format(arena, "%lld", (long long)last + 1);

    const struct version *trials[] = {bound, &above, &next};
    EACH_OF(trial, trials)
        if (specifier_admits(one, *trial) && specifier_admits(other, *trial))
            return true;
    return false;
}

bool specifiers_meet(const struct specifier *one, const struct specifier *other)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct specifier *both[] = {one, other};
    struct version lowest;

    EACH_OF(specifier, both)
        EACH(clause, **specifier)
            if (clause->comparison == IDENTICAL
                || meet_near(&scratch, &clause->version, one, other))
                return true;
    return version_parse(&scratch, "0", &lowest) && meet_near(&scratch, &lowest, one, other);
}

struct specifier specifier_join(struct arena *arena, struct specifier one, struct specifier other)
{
    struct specifier both = {0};

    PUSH_ALL(arena, both, one);
    PUSH_ALL(arena, both, other);
    return both;
}
