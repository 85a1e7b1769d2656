/* The OpenAPI document. In www/openapi.json, a word with a star stands for rows of a table. */
#include "base/embedded.h"
#include "compat/selector_table.h"
#include "routes/handlers.h"

/* With `schema` as the model, one for each row that the word names. */
static json_t *members_for(const char *word, json_t *schema)
{
    json_t *members = json_object();

    EACH(fact, fact_table) {
        bool is_declared = text_equal(word, "*declared");
        if (is_declared ? !fact->flag
                        : !fact_is_shown(fact)
                              || !text_equal(word, fact->is_of_wheels ? "*wheel-facts" : "*facts"))
            continue;
        json_t *own =
            fact->form == FORM_LIST && !is_declared
                ? json_pack("{s[ss] s{ss}}", "type", "array", "null", "items", "type", "string")
                : json_copy(schema);
        json_put(own, "description", json_sprintf("Holds %s.", fact->help));
        json_put(members, fact->key, own);
    }
    EACH(selector, selector_table) {
        if (text_equal(selector->key, LABEL_PREFIX))
            continue;
        if (text_equal(word, "*conditions") && selector->condition)
            json_object_set(members, selector->key, schema);
        if (text_equal(word, "*selectors"))
            json_put_pack(members, selector->key, "{ss ss so s{ss}}", "name", selector->key, "in",
                          "query", "description", json_sprintf("Builds %s.", selector->help),
                          "schema", "type", "string");
    }
    return members;
}

static void expand(struct arena *arena, json_t *node)
{
    json_t *before = json_keep(arena, json_copy(node));

    EACH_MEMBER(key, value, before) {
        expand(arena, value);
        if (*key != '*')
            continue;
        json_object_update(node, json_keep(arena, members_for(key, value)));
        json_object_del(node, key);
    }
    json_array_clear(node);
    EACH_JSON(value, before) {
        const char *word = json_string_value(value);
        json_t *members = word && *word == '*'
                              ? json_keep(arena, members_for(word, json_keep(arena, json_object())))
                              : NULL;
        expand(arena, value);
        if (!members)
            json_array_append(node, value);
        /* A list holds parameters, or else the names that are required. */
        EACH_MEMBER(key, member, members)
            json_array_append_new(node, text_equal(word, "*selectors") ? json_incref(member)
                                                                       : json_text(key));
    }
}

bool openapi_get(struct call *call)
{
    json_t *document;
    const struct embedded *file = embedded_find("www/openapi.json");

    if (!json_parse_object(call->op.arena, file->text, file->size, &document, call->op.err))
        return false;
    expand(call->op.arena, document);
    json_put_pack(document, "servers", "[{ss}]", "url", call->op.base.text);
    json_put_text(json_object_get(document, "info"), "version", WHEELYARD_VERSION);
    return call_document(call, "application/json",
                         json_to_text(call->op.arena, document, JSON_INDENT(1)));
}
