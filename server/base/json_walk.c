#include "base/json_walk.h"

enum { MAX_DEPTH = 32, MAX_TAKEN = 64 * KIB };

static char peek(struct json_walk *walk)
{
    while (walk->at < walk->end && *walk->at && strchr(" \t\r\n", *walk->at))
        walk->at++;
    return (char)(walk->at < walk->end ? *walk->at : '\0');
}

static bool pass(struct json_walk *walk, char sign)
{
    bool is_next = peek(walk) == sign;

    walk->at += is_next;
    return is_next;
}

bool json_walk_is_done(struct json_walk *walk)
{
    return !peek(walk) && walk->at == walk->end;
}

bool json_walk_take(struct json_walk *walk, struct arena *arena, json_t **value)
{
    bool nests = peek(walk) == '{' || peek(walk) == '[';
    size_t size = (size_t)(walk->end - walk->at);
    json_error_t place;

    *value = json_keep(arena, json_loadb(walk->at, nests && size > MAX_TAKEN ? MAX_TAKEN : size,
                                         JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &place));
    walk->at += *value ? place.position : 0;
    return *value;
}

static bool visit_one(struct json_walk *walk, bool has_key, json_visitor *visit, void *context)
{
    AUTO_ARENA struct arena scratch = {0};
    json_t *key = NULL;

    return (!has_key
            || (peek(walk) == '"' && json_walk_take(walk, &scratch, &key) && pass(walk, ':')))
           && visit(context, walk, json_string_value(key));
}

static bool walk_within(struct json_walk *walk, const char *brackets, json_visitor *visit,
                        void *context)
{
    if (!pass(walk, brackets[0]) || ++walk->depth > MAX_DEPTH)
        return false;
    for (bool is_first = true; !pass(walk, brackets[1]); is_first = false)
        if (!(is_first || pass(walk, ',')) || !visit_one(walk, *brackets == '{', visit, context))
            return false;
    walk->depth--;
    return true;
}

bool json_walk_object(struct json_walk *walk, json_visitor *visit, void *context)
{
    return walk_within(walk, "{}", visit, context);
}

bool json_walk_array(struct json_walk *walk, json_visitor *visit, void *context)
{
    return walk_within(walk, "[]", visit, context);
}

static bool skip(void *context, struct json_walk *walk, UNUSED const char *key)
{
    AUTO_ARENA struct arena scratch = {0};
    json_t *value;

    return peek(walk) == '{'   ? json_walk_object(walk, skip, context)
           : peek(walk) == '[' ? json_walk_array(walk, skip, context)
                               : json_walk_take(walk, &scratch, &value);
}

bool json_walk_skip(struct json_walk *walk)
{
    return skip(NULL, walk, NULL);
}
