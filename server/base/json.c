#include "base/json.h"

#include "base/utf8.h"

static void release_value(void *value)
{
    json_decref(value);
}

json_t *json_keep(struct arena *arena, json_t *value)
{
    arena_defer(arena, release_value, value);
    return value;
}

void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

json_t *json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;

    AUTO_ARENA struct arena scratch = {0};
    char *repaired = text_copy(&scratch, text);
    utf8_repair(repaired);
    return json_string(repaired);
}

json_t *json_texts(struct strings list)
{
    json_t *array = json_array();

    EACH_STRING(item, list)
        json_array_append_new(array, json_text(item));
    return array;
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

struct strings json_to_strings(struct arena *arena, const json_t *array)
{
    struct strings list = {0};

    EACH_JSON(item, array)
        if (json_is_string(item))
            PUSH(arena, list, json_string_value(item));
    return list;
}

static int add_dumped(const char *bytes, size_t size, void *out)
{
    buffer_add_bytes(out, bytes, size);
    return 0;
}

char *json_to_text(struct arena *arena, const json_t *value, size_t jansson_flags)
{
    struct buffer out = {.arena = arena};

    json_dump_callback(value, add_dumped, &out, jansson_flags | JSON_ENCODE_ANY);
    return buffer_text(&out);
}

void json_write_text(struct buffer *out, const char *text)
{
    const char *end = text;

    while (end && *end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (end && !*end) {
        buffer_add_char(out, '"');
        buffer_add_bytes(out, text, (size_t)(end - text));
        buffer_add_char(out, '"');
        return;
    }

    json_t *value = json_text(text);
    json_dump_callback(value, add_dumped, out, JSON_ENCODE_ANY);
    json_decref(value);
}

bool json_parse_object(struct arena *arena, const char *text, size_t size, json_t **object,
                       struct error *err)
{
    size_t mark = size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t problem;

    *object =
        json_keep(arena, json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &problem));
    if (!*object)
        return FAIL(err, ERROR_INVALID, "invalid JSON at line %d, column %d: %s", problem.line,
                    problem.column, problem.text);
    return json_is_object(*object) || FAIL(err, ERROR_INVALID, "the JSON must be an object");
}

bool json_check_keys(json_t *object, const char *allowed, struct error *err)
{
    EACH_MEMBER(key, value, object)
        if (!text_is_one_of(key, allowed))
            return FAIL(err, ERROR_INVALID, "unknown key '%s'; the keys are: %s", key, allowed);
    return true;
}

bool json_check_texts(json_t *object, const char *allowed, struct error *err)
{
    EACH_MEMBER(key, value, object)
        if (text_is_one_of(key, allowed) && !json_is_string(value) && !json_is_null(value))
            return FAIL(err, ERROR_INVALID, "%s must be a string", key);
    return json_check_keys(object, allowed, err);
}
