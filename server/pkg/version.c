#include "pkg/version.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/pairs.h"

static const char *without_leading_zeros(const char *digits)
{
    while (digits[0] == '0' && digits[1])
        digits++;
    return digits;
}

static const char *take_number(struct arena *arena, const char **at)
{
    size_t size = strspn(*at, DIGITS);

    *at += size;
    return size ? without_leading_zeros(text_slice(arena, *at - size, size)) : NULL;
}

static const char *skip_separator(const char *at)
{
    return *at && strchr("._-", *at) ? at + 1 : at;
}

/* Takes a suffix such as "-rc.1" that has this word, and returns its number. */
static const char *take_suffix(struct arena *arena, const char **at, const char *word)
{
    const char *rest = text_after(skip_separator(*at), word);
    if (!rest)
        return NULL;

    *at = skip_separator(rest);
    const char *number = take_number(arena, at);
    return number ? number : "0";
}

static void take_pre(struct arena *arena, const char **at, struct version *version)
{
    /* A word stands before any other that it starts with. */
    static const struct pair phases[] = {{"alpha", "a"}, {"a", "a"},        {"beta", "b"},
                                         {"b", "b"},     {"preview", "rc"}, {"pre", "rc"},
                                         {"c", "rc"},    {"rc", "rc"}};

    EACH_OF(phase, phases) {
        version->pre = take_suffix(arena, at, phase->key);
        if (version->pre) {
            version->phase = phase->value;
            return;
        }
    }
}

static const char *take_post(struct arena *arena, const char **at)
{
    static const char *const words[] = {"post", "rev", "r"};

    if (**at == '-' && isdigit((unsigned char)(*at)[1])) {
        ++*at;
        return take_number(arena, at);
    }
    EACH_OF(word, words) {
        const char *number = take_suffix(arena, at, *word);
        if (number)
            return number;
    }
    return NULL;
}

static const char *parse_local(struct arena *arena, const char *text)
{
    const char *dotted = text_replace(arena, text_replace(arena, text, "-", "."), "_", ".");
    struct strings segments = text_fields(arena, dotted, '.');

    EACH(segment, segments) {
        if (!text_has_only(*segment, ALPHANUMERIC))
            return NULL;
        if (text_has_only(*segment, DIGITS))
            *segment = without_leading_zeros(*segment);
    }
    return strings_join(arena, segments, ".");
}

bool version_parse(struct arena *arena, const char *text, struct version *version)
{
    if (strlen(text) > VERSION_MAX_SIZE)
        return false;
    const char *at = text_lower(arena, text_trim(arena, text));
    at += *at == 'v';

    *version = (struct version){.epoch = "0"};
    const char *number = take_number(arena, &at);
    if (number && *at == '!') {
        at++;
        version->epoch = number;
        number = take_number(arena, &at);
    }
    if (!number)
        return false;
    PUSH(arena, version->release, number);
    while (at[0] == '.' && isdigit((unsigned char)at[1])) {
        at++;
        PUSH(arena, version->release, take_number(arena, &at));
    }
    if (!*at)
        return true;
    take_pre(arena, &at, version);
    version->post = take_post(arena, &at);
    version->dev = take_suffix(arena, &at, "dev");
    if (*at == '+')
        version->local = parse_local(arena, at + 1);
    return !*at || version->local;
}

const char *version_text(struct arena *arena, const struct version *version)
{
    struct buffer out = {.arena = arena};

    if (!text_equal(version->epoch, "0"))
        buffer_format(&out, "%s!", version->epoch);
    buffer_add(&out, strings_join(arena, version->release, "."));
    if (version->pre)
        buffer_format(&out, "%s%s", version->phase, version->pre);
    if (version->post)
        buffer_format(&out, ".post%s", version->post);
    if (version->dev)
        buffer_format(&out, ".dev%s", version->dev);
    if (version->local)
        buffer_format(&out, "+%s", version->local);
    return buffer_text(&out);
}

/* A number's length goes first, so that longer numbers sort later. */
static void add_marked_number(struct buffer *key, char mark, const char *number)
{
    buffer_add_char(key, mark);
    if (number) {
        buffer_add(key, text_hex(key->arena, &(unsigned char){strlen(number)}, 1));
        buffer_add(key, number);
    }
}

static struct buffer start_key(struct arena *arena, const struct version *version)
{
    struct buffer key = {.arena = arena};
    size_t significant = version->release.count;

    while (significant && text_equal(version->release.items[significant - 1], "0"))
        significant--;
    add_marked_number(&key, 'e', version->epoch);
    for (size_t i = 0; i < significant; i++)
        add_marked_number(&key, '~', version->release.items[i]);

    return key;
}

const char *version_key_start(struct arena *arena, const struct version *version)
{
    return start_key(arena, version).data;
}

const char *version_key(struct arena *arena, const struct version *version)
{
    struct buffer key = start_key(arena, version);

    /* In ASCII order: a bare dev release, a, b, rc, the final release, more release numbers. */
    if (version->pre)
        add_marked_number(&key, version->phase[0], version->pre);
    else
        buffer_add_char(&key, version->dev && !version->post ? 'D' : 'z');
    add_marked_number(&key, 'p', version->post ? version->post : "");
    add_marked_number(&key, version->dev ? 'd' : 'z', version->dev);

    EACH_PIECE(segment, arena, version->local ? version->local : "", ".") {
        if (text_has_only(segment, DIGITS))
            add_marked_number(&key, '-', segment);
        else
            buffer_format(&key, "+%s", segment);
    }
    return buffer_text(&key);
}

static int compare_numbers(const char *left, const char *right)
{
    int order = COMPARE(strlen(left), strlen(right));

    return order ? order : strcmp(left, right);
}

int version_compare(const struct version *left, const struct version *right)
{
    AUTO_ARENA struct arena scratch = {0};
    int order = 0;

    /* Most differ in a release number, which needs no keys. */
    if (text_equal(left->epoch, right->epoch))
        for (size_t i = 0; !order && i < left->release.count && i < right->release.count; i++)
            order = compare_numbers(left->release.items[i], right->release.items[i]);
    order = order ? order : strcmp(version_key(&scratch, left), version_key(&scratch, right));
    return COMPARE(order, 0);
}

struct version version_public(const struct version *version)
{
    struct version public = *version;

    public.local = NULL;
    return public;
}

bool version_meets_pin(const struct version *version, const struct version *pin)
{
    struct version public = version_public(version);

    return version_compare(pin->local ? version : &public, pin) == 0;
}
