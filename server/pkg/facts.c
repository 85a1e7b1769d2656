#include "pkg/facts.h"

#include <strings.h>

#include "pkg/torch.h"

/* A query turns a plus into a space, and the other way round. */
static bool labels_agree(const char *left, const char *right)
{
    for (; *left && *right; left++, right++)
        if (strncasecmp(left, right, 1) != 0 && !(strchr("+ ", *left) && strchr("+ ", *right)))
            return false;
    return *left == *right;
}

bool fact_values_agree(const char *key, const char *left, const char *right)
{
    struct dotted left_version = dotted_parse(left), right_version = dotted_parse(right);

    if (fact_kind_of(key)->form == FORM_DOTTED && left_version.count && right_version.count)
        return dotted_compare(left_version, right_version) == 0;
    if (text_equal(key, TORCH_LABEL))
        return torch_labels_agree(left, right);
    if (text_equal(key, TORCH_ABI_LABEL) && torch_abi_named(left))
        return text_equal(torch_abi_named(left), torch_abi_named(right));
    if (text_starts(key, LABEL_PREFIX))
        return labels_agree(left, right);
    return strcasecmp(left, right) == 0;
}

const struct fact *facts_find(struct facts facts, const char *key)
{
    EACH(fact, facts)
        if (*fact->key == *key && text_equal(fact->key, key))
            return fact;
    return NULL;
}

const char *facts_get(struct facts facts, const char *key)
{
    const struct fact *fact = facts_find(facts, key);

    return fact ? fact->value : NULL;
}

bool facts_say(struct facts facts, const char *key, const char *value)
{
    return text_equal(facts_get(facts, key), value);
}

struct strings facts_list(struct arena *arena, struct facts facts, const char *key)
{
    const char *value = facts_get(facts, key);

    return text_split(arena, value ? value : "", ",");
}

bool facts_list_has(struct facts facts, const char *key, const char *item)
{
    size_t size = strlen(item);

    for (const char *at = facts_get(facts, key); at; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, item, size) == 0 && (!at[size] || at[size] == ','))
            return true;
    }
    return false;
}

enum accelerator facts_accelerator(struct facts facts)
{
    return accelerator_named(facts_get(facts, "accelerator"));
}

bool facts_serve(struct facts facts, enum accelerator maker)
{
    const char *name = accelerators[maker].name;

    return name
           && (facts_say(facts, "accelerator", name)
               || facts_list_has(facts, "accelerators", name));
}

bool facts_serve_gpu(struct facts facts)
{
    EACH_MAKER(maker)
        if (facts_serve(facts, maker))
            return true;
    return false;
}

const char *facts_accelerators(struct facts facts)
{
    const char *all = facts_get(facts, "accelerators"), *first = facts_get(facts, "accelerator");

    return all ? all : text_equal(first, "none") ? "" : first;
}

void facts_set(struct arena *arena, struct facts *facts, struct fact fact)
{
    const struct fact *known = facts_find(*facts, fact.key);

    if (known)
        facts->items[known - facts->items] = fact;
    else
        PUSH(arena, *facts, fact);
}

void facts_remove(struct facts *facts, const char *key)
{
    const struct fact *known = facts_find(*facts, key);

    if (known)
        facts->items[known - facts->items] = facts->items[--facts->count];
}

/* Of values that agree: "2.9+" says less than "2.10", and that less than "2.10.0+cu128". */
static int precision_of(const char *value)
{
    const char *rest;
    int parts = dotted_prefix(value, &rest).count;

    return text_equal(rest, "+") ? 0 : parts + (parts && *rest == '+');
}

void facts_offer(struct arena *arena, struct facts *facts, struct fact fact,
                 struct strings *warnings)
{
    const struct fact *known = facts_find(*facts, fact.key);

    if (!fact.value)
        return;
    if (known && !fact_values_agree(fact.key, known->value, fact.value)) {
        if (warnings)
            strings_add(arena, warnings,
                        SAY(arena, "warning.contradiction", fact.key,
                            *known->value ? known->value : "none", known->source,
                            *fact.value ? fact.value : "none", fact.source));
    } else if (!known || precision_of(fact.value) > precision_of(known->value)) {
        facts_set(arena, facts, fact);
    }
}

const char *facts_twin_difference(struct facts left, struct facts right)
{
    EACH(fact, left) {
        const char *other = facts_get(right, fact->key);
        if (other && fact_kind_of(fact->key)->tells_twins
            && !fact_values_agree(fact->key, fact->value, other))
            return fact->key;
    }
    return NULL;
}

json_t *facts_encode(struct facts facts)
{
    json_t *encoded = json_object();

    EACH(fact, facts)
        json_put_pack(encoded, fact->key, "[oo]", json_text(fact->value), json_text(fact->source));
    return encoded;
}

struct facts facts_decode(struct arena *arena, json_t *encoded)
{
    struct facts facts = {0};

    EACH_MEMBER(key, entry, encoded) {
        struct fact fact = {key, json_string_value(json_array_get(entry, 0)),
                            json_string_value(json_array_get(entry, 1))};
        if (fact.value && fact.source && fact_kind_of(fact.key))
            PUSH(arena, facts, fact);
    }
    return facts;
}

void facts_describe(struct arena *arena, const char *language, struct facts facts, json_t *build)
{
    json_t *labels = json_object(), *sources = json_object();

    EACH(kind, fact_table) {
        const char *value = text_equal(kind->key, "accelerators") ? facts_accelerators(facts)
                                                                  : facts_get(facts, kind->key);
        if (fact_is_shown(kind))
            json_put(build, kind->key,
                     value && kind->form == FORM_LIST ? json_texts(text_split(arena, value, ","))
                                                      : json_text(value));
    }
    EACH(fact, facts) {
        const char *label = text_after(fact->key, LABEL_PREFIX);
        if (label)
            json_put_text(labels, label, fact->value);
        if (fact_is_shown(fact_kind_of(fact->key)))
            json_put(sources, fact->key, message_json(language, fact->source));
    }
    json_put(build, "labels", labels);
    json_put(build, "sources", sources);
}
