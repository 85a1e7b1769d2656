#include "pkg/dotted.h"

#include <ctype.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/text.h"

struct dotted dotted_prefix(const char *text, const char **end)
{
    enum { MAX_DIGITS = 8 };
    struct dotted version = {0};

    for (const char *at = text; version.count < DOTTED_MAX_PARTS; at = text + 1) {
        int digits = 0, number = 0;
        for (; digits <= MAX_DIGITS && isdigit((unsigned char)at[digits]); digits++)
            number = 10 * number + at[digits] - '0';
        if (!digits || digits > MAX_DIGITS)
            break;
        version.part[version.count++] = number;
        text = at + digits;
        if (*text != '.')
            break;
    }
    if (end)
        *end = text;
    return version;
}

struct dotted dotted_minor(const char *text)
{
    return dotted_cut(dotted_prefix(text ? text : "", NULL), 2);
}

struct dotted dotted_parse(const char *text)
{
    const char *end;
    struct dotted version = dotted_prefix(text ? text : "", &end);

    return *end ? (struct dotted){0} : version;
}

const char *dotted_text(struct arena *arena, struct dotted version)
{
    struct buffer out = {.arena = arena};

    for (int i = 0; i < version.count; i++)
        buffer_format(&out, "%s%d", i ? "." : "", version.part[i]);
    return out.data;
}

struct dotted dotted_cut(struct dotted version, int count)
{
    while (version.count > count)
        version.part[--version.count] = 0;
    return version;
}

int dotted_compare_padded(struct dotted left, struct dotted right)
{
    for (int i = 0; i < DOTTED_MAX_PARTS; i++)
        if (left.part[i] != right.part[i])
            return COMPARE(left.part[i], right.part[i]);
    return 0;
}

int dotted_compare(struct dotted left, struct dotted right)
{
    for (int i = 0; i < left.count && i < right.count; i++)
        if (left.part[i] != right.part[i])
            return COMPARE(left.part[i], right.part[i]);
    return 0;
}

enum answer dotted_is(struct dotted version, struct dotted wanted)
{
    if (dotted_compare(version, wanted) != 0)
        return ANSWER_NO;
    return version.count >= wanted.count ? ANSWER_YES : ANSWER_UNKNOWN;
}

enum answer dotted_reaches(struct dotted have, struct dotted need)
{
    if (!have.count || !need.count)
        return ANSWER_UNKNOWN;
    if (dotted_compare(have, need) < 0)
        return ANSWER_NO;
    return dotted_compare_padded(have, need) >= 0 ? ANSWER_YES : ANSWER_UNKNOWN;
}

static const char *skip_word(const char *text, const char *word)
{
    size_t size = strlen(word);

    return strncasecmp(text, word, size) == 0 ? text + size + strspn(text + size, " _-") : text;
}

/* A number alone is a major up to 19. From 20 on, its last digit is the minor. */
static struct dotted parse_release(const char *text)
{
    enum { LARGEST_BARE_MAJOR = 19, LARGEST_MAJOR = 99 };
    const char *end;
    struct dotted version = dotted_prefix(skip_word(text, "v"), &end);
    int first = version.part[0];

    if (*end && strcasecmp(end, "x") != 0 && strcasecmp(end, ".x") != 0)
        return (struct dotted){0};
    if (version.count == 1 && first > LARGEST_BARE_MAJOR)
        version = (struct dotted){2, {first / 10, first % 10}};
    return first > 0 && version.part[0] <= LARGEST_MAJOR ? dotted_cut(version, 2)
                                                         : (struct dotted){0};
}

struct dotted dotted_parse_cuda(const char *text)
{
    return parse_release(skip_word(skip_word(text, "cuda"), "cu"));
}

struct dotted dotted_parse_cudnn(const char *text)
{
    return parse_release(skip_word(text, "cudnn"));
}

struct dotted dotted_parse_rocm(const char *text)
{
    enum { LARGEST_MAJOR = 19 };
    struct dotted version = dotted_parse(skip_word(text, "rocm"));
    int packed = version.part[0];

    if (version.count == 1 && packed > LARGEST_MAJOR && packed < 100)
        version = (struct dotted){2, {packed / 10, packed % 10}};
    else if (version.count == 1 && packed >= 100 && packed < 1000)
        version = (struct dotted){3, {packed / 100, packed / 10 % 10, packed % 10}};
    return version.part[0] > 0 && version.part[0] <= LARGEST_MAJOR ? dotted_cut(version, 3)
                                                                   : (struct dotted){0};
}

struct dotted dotted_older(struct dotted left, struct dotted right)
{
    if (!left.count || (right.count && dotted_compare_padded(right, left) < 0))
        return right;
    return left;
}

struct dotted dotted_newer(struct dotted left, struct dotted right)
{
    return dotted_compare_padded(right, left) > 0 ? right : left;
}
