#include "render/template.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/embedded.h"
#include "render/language.h"
#include "render/markdown.h"

enum { MAX_DEPTH = 32 };

struct nodes LIST_OF(struct node);

struct node {
    char kind; /* the tag's sign, 'v' for a variable or 't' for text */
    const char *text;
    struct strings path; /* the name, split at dots */
    struct nodes children;
};

struct templates {
    struct nodes all; /* each with its name as its text, in the order of those */
};

/* Parses up to the tag that closes `section`, or to the end if that is NULL. */
static bool parse_nodes(struct arena *arena, const char **at, const char *section,
                        struct nodes *nodes, struct error *err)
{
    for (const char *open; (open = strstr(*at, "{{"));) {
        const char *close = strstr(open, "}}"), *name = open + 2;
        if (!close)
            return FAIL(err, ERROR_INTERNAL, "a tag is not closed");
        PUSH(arena, *nodes, {.kind = 't', .text = text_slice(arena, *at, (size_t)(open - *at))});

        struct node node = {.kind = (char)(strchr("#^/>:&,", *name) ? *name++ : 'v')};
        node.text = text_slice(arena, name, (size_t)(close - name));
        node.path =
            text_split(arena, node.kind == ':' ? strchrnul(node.text, '*') : node.text, ".*");
        /* A section's tag at the end of a line takes the line break with it. */
        *at = close + 2 + (strchr("#^/>", node.kind) && close[2] == '\n');
        if (!text_has_only(node.text, node.kind == ':' ? ALPHANUMERIC "._-*" : ALPHANUMERIC "._-"))
            return FAIL(err, ERROR_INTERNAL, "'%s' is not a name", node.text);
        if (node.kind == '/')
            return text_equal(node.text, section)
                   || FAIL(err, ERROR_INTERNAL, "{{/%s}} closes no section", node.text);
        if (strchr("#^", node.kind) && !parse_nodes(arena, at, node.text, &node.children, err))
            return false;
        PUSH(arena, *nodes, node);
    }
    PUSH(arena, *nodes, {.kind = 't', .text = *at});
    return !section || FAIL(err, ERROR_INTERNAL, "the section %s is not closed", section);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct node *)left)->text, ((const struct node *)right)->text);
}

bool templates_parse(struct arena *arena, struct pairs sources, struct templates **templates,
                     struct error *err)
{
    *templates = ARENA_NEW(arena, struct templates);
    EACH(source, sources) {
        struct node template = {.text = source->key};
        const char *at = source->value;
        if (!parse_nodes(arena, &at, NULL, &template.children, err))
            return FAIL(err, ERROR_INTERNAL, "template %s: %s", source->key, err->message);
        PUSH(arena, (*templates)->all, template);
    }
    SORT((*templates)->all, compare_names);
    return true;
}

/* A string becomes a template named LANGUAGE:KEY. It is text, so it is escaped first. */
static bool add_strings(struct arena *arena, const char *language, struct pairs *sources,
                        struct error *err)
{
    const struct embedded *file =
        embedded_find(text_format(arena, "www/strings/%s.json", language));
    json_t *strings;

    if (!json_parse_object(arena, file->text, file->size, &strings, err))
        return FAIL(err, ERROR_INTERNAL, "%s: %s", file->path, err->message);
    EACH_MEMBER(key, text, strings) {
        struct buffer escaped = {.arena = arena};
        buffer_add_escaped(&escaped, json_is_string(text) ? json_string_value(text) : "");
        pairs_add(arena, sources, text_format(arena, "%s:%s", language, key),
                  buffer_text(&escaped));
    }
    return true;
}

bool templates_load(struct arena *arena, struct templates **templates, struct error *err)
{
    struct pairs sources = {0};

    for (const struct embedded *file = NULL; (file = embedded_next("www/templates/", file));)
        pairs_add(arena, &sources, text_replace(arena, text_base_name(file->path), ".html", ""),
                  file->text);
    EACH_OF(language, languages)
        if (!add_strings(arena, language->code, &sources, err))
            return false;
    return templates_parse(arena, sources, templates, err);
}

struct rendering {
    const struct templates *templates;
    const struct language *language;
    struct buffer out;
    struct error *err;
};

struct scope {
    const json_t *value;
    const struct scope *outer;
    int depth;
};

static const json_t *look_up(const struct scope *scope, struct strings path)
{
    while (path.count && scope->outer && !json_object_get(scope->value, path.items[0]))
        scope = scope->outer;

    const json_t *value = scope->value;
    EACH_STRING(key, path)
        value = json_object_get(value, key);
    return value;
}

static void add_grouped(struct buffer *out, long long number)
{
    if (number >= 1000)
        add_grouped(out, number / 1000);
    buffer_format(out, number >= 1000 ? ",%03lld" : "%lld", number % 1000);
}

static bool add_value(struct rendering *rendering, const struct node *node, const json_t *value)
{
    const char *text = json_string_value(value);
    struct buffer *out = &rendering->out;

    if (text && node->kind == '&')
        markdown_render(out, text);
    else if (text)
        buffer_add_escaped(out, text);
    else if (json_is_integer(value) && node->kind == ',')
        add_grouped(out, json_integer_value(value));
    else if (json_is_integer(value))
        buffer_format(out, "%lld", json_integer_value(value));
    else if (!json_is_null(value))
        return FAIL(rendering->err, ERROR_INTERNAL, "template: %s is neither text nor a number",
                    node->text);
    return true;
}

static bool is_true(const json_t *value)
{
    if (json_is_array(value))
        return json_array_size(value) > 0;
    if (json_is_integer(value))
        return json_integer_value(value) != 0;
    return json_is_string(value) ? json_string_length(value) > 0
                                 : !json_is_null(value) && !json_is_false(value);
}

static bool render_node(struct rendering *rendering, const struct node *node,
                        const struct scope *scope);

static bool render_children(struct rendering *rendering, const struct node *parent,
                            const struct scope *outer, const json_t *value)
{
    struct scope scope = {value, outer, outer ? outer->depth + 1 : 0};

    if (scope.depth > MAX_DEPTH)
        return FAIL(rendering->err, ERROR_INTERNAL, "template: %s is nested too deeply",
                    parent->text);
    EACH(node, parent->children)
        if (!render_node(rendering, node, &scope))
            return false;
    return true;
}

static const struct node *find_template(const struct templates *templates, const char *name)
{
    return SEARCH(templates->all, &(struct node){.text = name}, compare_names);
}

static bool render_named(struct rendering *rendering, const char *name, const struct scope *outer,
                         const json_t *value)
{
    const struct node *template = find_template(rendering->templates, name);

    return template ? render_children(rendering, template, outer, value)
                    : FAIL(rendering->err, ERROR_INTERNAL, "there is no template named %s", name);
}

static bool render_string(struct rendering *rendering, const struct node *node,
                          const struct scope *scope)
{
    const char *ending = node->path.count ? json_string_value(look_up(scope, node->path)) : "";
    const json_t *count = look_up(scope, (struct strings){(const char *[]){"count"}, 1});
    char name[128], singular[sizeof name + sizeof ".one"];

    snprintf(name, sizeof name, "%s:%.*s%s", rendering->language->code,
             (int)strcspn(node->text, "*"), node->text, ending ? ending : "?");
    snprintf(singular, sizeof singular, "%s.one", name);
    bool is_one = json_integer_value(count) == 1 && find_template(rendering->templates, singular);
    return render_named(rendering, is_one ? singular : name, scope, scope->value);
}

static bool render_node(struct rendering *rendering, const struct node *node,
                        const struct scope *scope)
{
    if (node->kind == 't') {
        buffer_add(&rendering->out, node->text);
        return true;
    }
    if (node->kind == '>')
        return render_named(rendering, node->text, scope, scope->value);

    if (node->kind == ':')
        return render_string(rendering, node, scope);

    const json_t *value = look_up(scope, node->path);
    if (!value)
        return FAIL(rendering->err, ERROR_INTERNAL, "template: there is no value named %s",
                    node->text);
    if (strchr("v&,", node->kind))
        return add_value(rendering, node, value);
    if (node->kind == '^')
        return is_true(value) || render_children(rendering, node, scope, scope->value);
    if (!json_is_array(value))
        return !is_true(value) || render_children(rendering, node, scope, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!render_children(rendering, node, scope, json_array_get(value, i)))
            return false;
    return true;
}

bool templates_render(struct arena *arena, const struct templates *templates, const char *name,
                      const json_t *data, const char **html, struct error *err)
{
    const struct language *language = language_named(json_text_at(data, "language"));
    struct rendering rendering = {
        templates, language ? language : languages, {.arena = arena}, err};
    bool rendered = render_named(&rendering, name, NULL, data);

    *html = buffer_text(&rendering.out);
    return rendered;
}
