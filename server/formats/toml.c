#include "formats/toml.h"

#include "base/utf8.h"

enum { MAX_DEPTH = 16, MAX_VALUES = 400000, LAST_CODE = 0x10FFFF };

struct parser {
    const char *at;
    const char *fault; /* the first, in words */
    size_t values;
};

static bool refuse(struct parser *parser, const char *fault)
{
    parser->fault = fault;
    return false;
}

static bool take(struct parser *parser, const char *text)
{
    bool is_next = text_starts(parser->at, text);

    if (is_next)
        parser->at += strlen(text);
    return is_next;
}

/* And comments. */
static void skip(struct parser *parser, const char *spaces)
{
    while (*(parser->at += strspn(parser->at, spaces)) == '#')
        parser->at += strcspn(parser->at, "\n");
}

static bool read_code(struct parser *parser, size_t size, struct buffer *out)
{
    char digits[sizeof "0010FFFF"] = "";

    if (strnlen(parser->at, size) < size)
        return refuse(parser, "an escape is cut short");
    memcpy(digits, parser->at, size);
    parser->at += size;

    unsigned long code = strtoul(digits, NULL, 16);
    if (!text_has_only(digits, DIGITS "abcdefABCDEF") || !code || code > LAST_CODE)
        return refuse(parser, "an escape names no character");
    /* No requirement, version or hash has another, so only the end of the text matters there. */
    buffer_add_char(out, (char)(code < 0x80 ? code : '?'));
    return true;
}

static bool read_escape(struct parser *parser, bool is_long, struct buffer *out)
{
    static const char names[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
    const char *name = *parser->at ? strchr(names, *parser->at) : NULL;

    if (name) {
        buffer_add_char(out, meanings[name - names]);
        parser->at++;
        return true;
    }
    if (take(parser, "u"))
        return read_code(parser, 4, out);
    if (take(parser, "U"))
        return read_code(parser, 8, out);
    if (!is_long || parser->at[strspn(parser->at, " \t\r")] != '\n')
        return refuse(parser, "a backslash starts no escape; write it twice");
    parser->at += strspn(parser->at, WHITE_SPACE);
    return true;
}

static bool read_string(struct parser *parser, struct buffer *out)
{
    const char quote[] = {*parser->at, '\0'}, triple[] = {*quote, *quote, *quote, '\0'};
    bool is_long = take(parser, triple);

    if (!is_long)
        parser->at++;
    else if (!take(parser, "\r\n"))
        take(parser, "\n");
    /* A long one may end in quotes of its own. */
    while (is_long ? !text_starts(parser->at, triple) || parser->at[3] == *quote
                   : *parser->at != *quote) {
        char next = *parser->at;
        if (!next || (next == '\n' && !is_long))
            return refuse(parser, "a string does not end");
        parser->at++;
        if (next != '\\' || *quote == '\'')
            buffer_add_char(out, next);
        else if (!read_escape(parser, is_long, out))
            return false;
    }
    parser->at += is_long ? 3 : 1;
    return true;
}

static bool read_key(struct parser *parser, struct arena *scratch, struct strings *keys)
{
    do {
        struct buffer key = {.arena = scratch};
        parser->at += strspn(parser->at, " \t");
        size_t size = strspn(parser->at, ALPHANUMERIC "_-");
        buffer_add_bytes(&key, parser->at, size);
        parser->at += size;
        if (!size && *parser->at != '"' && *parser->at != '\'')
            return refuse(parser, "a key is missing");
        if (!size && !read_string(parser, &key))
            return false;
        if (keys->count == MAX_DEPTH)
            return refuse(parser, "a key has too many parts");
        utf8_repair(buffer_text(&key));
        PUSH(scratch, *keys, buffer_text(&key));
        parser->at += strspn(parser->at, " \t");
    } while (take(parser, "."));
    return true;
}

static bool count(struct parser *parser)
{
    return ++parser->values <= MAX_VALUES || refuse(parser, "it has too many values");
}

/* Goes down through the first `depth` keys, and in a list of tables to the last. */
static bool enter(struct parser *parser, struct strings keys, size_t depth, json_t **table)
{
    for (size_t i = 0; i < depth; i++) {
        if (!json_object_get(*table, keys.items[i])) {
            if (!count(parser))
                return false;
            json_put(*table, keys.items[i], json_object());
        }
        *table = json_object_get(*table, keys.items[i]);
        if (json_is_array(*table))
            *table = json_array_get(*table, json_array_size(*table) - 1);
        if (!json_is_object(*table))
            return refuse(parser, "a key is given twice");
    }
    return true;
}

static bool read_pair(struct parser *parser, json_t *table, size_t depth);
static json_t *read_value(struct parser *parser, size_t depth);

static bool read_item(struct parser *parser, json_t *array, size_t depth)
{
    json_t *value = read_value(parser, depth);

    if (value)
        json_array_append_new(array, value);
    return value;
}

/* It takes over the reference, and gives it back unless it fails. */
static json_t *read_items(struct parser *parser, json_t *into, size_t depth)
{
    const char *end = json_is_array(into) ? "]" : "}";
    bool is_sound = depth < MAX_DEPTH || refuse(parser, "it nests too deeply");

    for (skip(parser, WHITE_SPACE); is_sound && !take(parser, end); skip(parser, WHITE_SPACE)) {
        is_sound = json_is_array(into) ? read_item(parser, into, depth + 1)
                                       : read_pair(parser, into, depth + 1);
        if (!is_sound)
            break;
        skip(parser, WHITE_SPACE);
        if (!take(parser, ",") && !text_starts(parser->at, end))
            is_sound = refuse(parser, "a comma or a bracket is missing");
    }
    if (is_sound)
        return into;
    json_decref(into);
    return NULL;
}

/* A new reference; NULL if it fails. */
static json_t *read_value(struct parser *parser, size_t depth)
{
    AUTO_ARENA struct arena scratch = {0};
    struct buffer text = {.arena = &scratch};

    if (!count(parser))
        return NULL;
    if (take(parser, "["))
        return read_items(parser, json_array(), depth);
    if (take(parser, "{"))
        return read_items(parser, json_object(), depth);
    if (*parser->at == '"' || *parser->at == '\'')
        return read_string(parser, &text) ? json_text(buffer_text(&text)) : NULL;

    size_t size = strspn(parser->at, ALPHANUMERIC "_+-.: ");
    const char *word = text_trim(&scratch, text_slice(&scratch, parser->at, size));
    if (!strspn(word, DIGITS "+-") && !text_is_one_of(word, "true false inf nan")) {
        refuse(parser, "a value is missing, or lacks its plain quotes");
        return NULL;
    }
    parser->at += size;
    return text_is_one_of(word, "true false") ? json_boolean(*word == 't') : json_text(word);
}

static bool read_pair(struct parser *parser, json_t *table, size_t depth)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings keys = {0};

    if (!read_key(parser, &scratch, &keys) || !enter(parser, keys, keys.count - 1, &table))
        return false;
    if (!take(parser, "="))
        return refuse(parser, "an equals sign is missing");
    if (json_object_get(table, keys.items[keys.count - 1]))
        return refuse(parser, "a key is given twice");
    parser->at += strspn(parser->at, " \t");

    json_t *value = read_value(parser, depth + keys.count - 1);
    if (value)
        json_put(table, keys.items[keys.count - 1], value);
    return value;
}

/* `*table` is the document at first. */
static bool read_header(struct parser *parser, json_t **table)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings keys = {0};
    bool is_list = take(parser, "[");

    if (!read_key(parser, &scratch, &keys) || !enter(parser, keys, keys.count - is_list, table))
        return false;
    if (!take(parser, is_list ? "]]" : "]"))
        return refuse(parser, "a bracket is missing");
    if (!is_list)
        return true;

    const char *key = keys.items[keys.count - 1];
    if (!json_object_get(*table, key))
        json_put(*table, key, json_array());

    json_t *list = json_object_get(*table, key);
    if (!json_is_array(list))
        return refuse(parser, "a key is given twice");
    json_array_append_new(list, *table = json_object());
    return count(parser);
}

static bool read_document(struct parser *parser, json_t *document)
{
    json_t *table = document;

    for (skip(parser, WHITE_SPACE); *parser->at; skip(parser, WHITE_SPACE)) {
        bool is_header = take(parser, "[");
        if (is_header)
            table = document;
        if (is_header ? !read_header(parser, &table) : !read_pair(parser, table, 0))
            return false;
        skip(parser, " \t\r");
        if (*parser->at && *parser->at != '\n')
            return refuse(parser, "something follows the end of an entry");
    }
    return true;
}

bool toml_parse(struct arena *arena, const char *text, json_t **document, struct error *err)
{
    struct parser parser = {.at = text};
    size_t line = 1;

    *document = json_keep(arena, json_object());
    take(&parser, "\xEF\xBB\xBF");
    for (const char *at = text; (at = strchr(at, '\r')); at++)
        if (at[1] != '\n')
            return FAIL(err, ERROR_INVALID, "a line ends in CR alone; save it with LF or CRLF");
    if (read_document(&parser, *document))
        return true;
    for (const char *at = text; at < parser.at; at++)
        line += *at == '\n';
    return FAIL(err, ERROR_INVALID, "line %zu is not TOML: %s", line, parser.fault);
}

json_t *toml_find(json_t *table, const char *path)
{
    AUTO_ARENA struct arena scratch = {0};

    EACH_PIECE(key, &scratch, path, ".")
        table = json_object_get(table, key);
    return table;
}
