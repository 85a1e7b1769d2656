#include "pkg/fact_input.h"

#include "base/utf8.h"
#include "pkg/kernels.h"
#include "pkg/torch.h"

#define SOURCE_DECLARED SAID("source.declared")
#define SOURCE_OVERRIDDEN SAID("source.admin")

enum { MAX_FACTS = 64, MAX_LABEL_NAME = 40, MAX_LABEL_VALUE = 100, MAX_LIST_SIZE = 8192 };

static bool read_label(const char *name, const char *text, struct error *err)
{
    if (!text_has_only(name, LOWER_CASE DIGITS "_-.") || strlen(name) > MAX_LABEL_NAME)
        return FAIL(err, ERROR_INVALID,
                    "the label name '%.80s' must be 1 to %d letters, digits and . _ -", name,
                    MAX_LABEL_NAME);
    return (*text && strlen(text) <= MAX_LABEL_VALUE)
           || FAIL(err, ERROR_INVALID, "the value of label.%s must be 1 to %d bytes", name,
                   MAX_LABEL_VALUE);
}

bool fact_input_refuse(const char *key, const char *text, struct error *err)
{
    return FAIL_SAYING(err, ERROR_INVALID, "refusal.value", key, PRINTED("%.80s", text),
                       PRINTED(SAID("expected.%s"), key));
}

bool fact_input_value(struct arena *arena, const char *key, const char *text, const char **value,
                      struct error *err)
{
    const struct fact_kind *kind = fact_kind_of(key);
    const char *label = text_after(key, LABEL_PREFIX);

    *value = text = text_trim(arena, text);
    if (!utf8_is_printable(text) || strlen(text) > MAX_LIST_SIZE)
        return FAIL(err, ERROR_INVALID, "%.80s must be one line of UTF-8 text, at most %d bytes",
                    key, MAX_LIST_SIZE);
    if (label)
        return read_label(label, text, err);
    if (!kind || !kind->parse)
        return FAIL(err, ERROR_INVALID, "'%.80s' is not a fact; the facts are %s", key,
                    fact_keys(arena, false));
    *value = kind->parse(arena, kind->keeps_case ? text : text_lower(arena, text));
    return *value || fact_input_refuse(key, text, err);
}

/* Selectors and advisories may name any label, but a build's label.torch decides its verdicts. */
static bool read_stated(struct arena *arena, const char *text, struct fact *fact, struct error *err)
{
    enum { HIGHEST_TORCH_MAJOR = 9 };
    struct torch torch;

    if (!fact_input_value(arena, fact->key, text, &fact->value, err))
        return false;
    if (!text_equal(fact->key, TORCH_LABEL))
        return true;
    if (!torch_parse(arena, fact->value, &torch) || torch.release.count < 2
        || torch.release.part[0] > HIGHEST_TORCH_MAJOR)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.value", fact->key, fact->value,
                           SAID("expected.torch"));
    if (torch.version.local)
        fact->value = text_replace(arena, fact->value, " ", "+");
    return true;
}

bool fact_input_is_declarable(const char *key)
{
    return fact_kind_of(key) && fact_kind_of(key)->flag;
}

/* Naming a CUDA, a ROCm or a target names the accelerator too. */
static bool imply_accelerator(struct arena *arena, struct facts *facts, const char *source,
                              struct error *err)
{
    enum accelerator maker = facts_accelerator(*facts);
    bool is_implied = false;

    if (facts->count > MAX_FACTS)
        return FAIL(err, ERROR_INVALID, "a build takes at most %d facts and labels", MAX_FACTS);
    EACH(fact, *facts) {
        enum accelerator own = fact_kind_of(fact->key)->maker;
        if (!own || !*fact->value)
            continue;
        if (maker && maker != own)
            return FAIL(err, ERROR_INVALID,
                        "accelerator is '%s', so %s cannot be given; drop one or the other",
                        accelerators[maker].name, accelerators[own].declared_facts);
        maker = own;
        is_implied = true;
    }
    if (is_implied)
        facts_set(arena, facts, (struct fact){"accelerator", accelerators[maker].name, source});
    return true;
}

static bool declare(struct arena *arena, const char *key, const char *text, struct facts *declared,
                    struct error *err)
{
    struct fact fact = {.key = key, .source = SOURCE_DECLARED};
    const char *earlier = facts_get(*declared, key);

    if (!read_stated(arena, text, &fact, err))
        return false;
    if (earlier && !fact_values_agree(key, earlier, fact.value))
        return FAIL(err, ERROR_INVALID, "%s is declared as both %s and %s; give it once", key,
                    earlier, fact.value);
    facts_offer(arena, declared, fact, NULL);
    return true;
}

bool fact_input_declaration(struct arena *arena, struct pairs fields, struct facts *declared,
                            struct error *err)
{
    struct targets targets = {0};

    *declared = (struct facts){0};
    EACH(field, fields) {
        const char *key = text_lower(arena, field->key);
        if (!fact_input_is_declarable(key))
            return FAIL(err, ERROR_INVALID, "'%.80s' cannot be declared; these can: %s", key,
                        fact_keys(arena, true));
        if (!*text_trim(arena, field->value))
            continue;
        if (text_equal(key, "cc") ? !targets_parse(arena, field->value, &targets, err)
                                  : !declare(arena, key, field->value, declared, err))
            return false;
    }
    if (targets.count)
        kernels_state_targets(arena, declared, targets, SOURCE_DECLARED);
    return imply_accelerator(arena, declared, SOURCE_DECLARED, err);
}

/* NULL for anything but text, a whole number, or a list of those. A JSON fraction is refused
 * because it cannot tell 3.1 from 3.10. */
static const char *scalar_text(struct arena *arena, const json_t *value)
{
    if (json_is_integer(value))
        return text_format(arena, "%lld", json_integer_value(value));
    return json_string_value(value);
}

static bool flatten_member(struct arena *arena, const char *key, const json_t *value,
                           struct pairs *fields, struct error *err)
{
    enum { MAX_MEMBERS = 256 };
    struct strings items = {0};

    EACH_JSON(item, value)
        PUSH(arena, items, scalar_text(arena, item));
    if (!json_is_array(value) && !json_is_null(value))
        PUSH(arena, items, scalar_text(arena, value));
    if (strings_contain(items, NULL))
        return FAIL(err, ERROR_INVALID,
                    "%.80s must be a string or a list of strings; put versions in quotes", key);
    key = text_lower(arena, key);
    EACH(earlier, *fields)
        if (text_equal(earlier->key, key))
            return FAIL(err, ERROR_INVALID, "%.80s is given twice; give it once", key);
    if (fields->count == MAX_MEMBERS)
        return FAIL(err, ERROR_INVALID, "there are more than %d keys; drop some", MAX_MEMBERS);
    pairs_add(arena, fields, key, json_is_null(value) ? NULL : strings_join(arena, items, ","));
    return true;
}

bool fact_input_flatten(struct arena *arena, json_t *object, struct pairs *fields,
                        struct error *err)
{
    json_t *labels = json_object_get(object, "labels");

    EACH_MEMBER(key, value, object)
        if (!(value == labels && json_is_object(labels))
            && !flatten_member(arena, key, value, fields, err))
            return false;
    EACH_MEMBER(key, value, labels)
        if (!flatten_member(arena, text_format(arena, LABEL_PREFIX "%s", key), value, fields, err))
            return false;
    return true;
}

static bool replace_targets(struct arena *arena, const char *text, const char *source,
                            struct facts *facts, struct error *err)
{
    struct targets targets = {0};

    facts_remove(facts, "sass");
    facts_remove(facts, "ptx");
    if (text && !targets_parse(arena, text, &targets, err))
        return false;
    if (text)
        kernels_state_targets(arena, facts, targets, source);
    return true;
}

static bool replace(struct arena *arena, struct pair field, const char *source, struct facts *facts,
                    struct error *err)
{
    struct fact fact = {.key = field.key, .source = source};

    if (text_equal(field.key, "cc"))
        return replace_targets(arena, field.value, source, facts, err);
    if (!field.value && fact_kind_of(field.key)) {
        facts_remove(facts, field.key);
        return true;
    }
    if (!read_stated(arena, field.value ? field.value : "", &fact, err))
        return false;
    facts_set(arena, facts, fact);
    return true;
}

static bool read_changes(struct arena *arena, json_t *changes, struct pairs *fields,
                         struct error *err)
{
    if (!json_is_object(changes))
        return FAIL(err, ERROR_INVALID, "facts must be an object, such as {\"cuda\": \"9.0\"}");
    return fact_input_flatten(arena, changes, fields, err);
}

bool fact_input_overrides(struct arena *arena, json_t *changes, struct facts *overridden,
                          struct error *err)
{
    const struct fact *accelerator = facts_find(*overridden, "accelerator");
    struct pairs fields = {0};

    if (!read_changes(arena, changes, &fields, err))
        return false;
    /* It must not outlive the overrides that implied it. */
    if (accelerator && message_is(accelerator->source, "source.implied"))
        facts_remove(overridden, "accelerator");
    EACH(field, fields)
        if (!replace(arena, *field, SOURCE_OVERRIDDEN, overridden, err))
            return false;
    return imply_accelerator(
        arena, overridden,
        facts_get(*overridden, "accelerator") ? SOURCE_OVERRIDDEN : SAID("source.implied"), err);
}

bool fact_input_corrections(struct arena *arena, json_t *changes, struct facts *declared,
                            struct facts overridden, struct error *err)
{
    struct pairs fields = {0};

    if (!read_changes(arena, changes, &fields, err))
        return false;
    EACH(field, fields) {
        const char *key = text_equal(field->key, "cc") ? "sass" : field->key;
        if (facts_get(overridden, key))
            return FAIL(err, ERROR_FORBIDDEN,
                        "an admin has set %.80s, and only an admin can change it", field->key);
        if (!fact_input_is_declarable(field->key) || !facts_get(*declared, key))
            return FAIL(err, ERROR_FORBIDDEN,
                        "%.80s was not declared, so overriding it needs a token with scope admin; "
                        "to declare a fact that is unknown, upload the same file with it",
                        field->key);
        if (!replace(arena, *field, SOURCE_DECLARED, declared, err))
            return false;
    }
    return imply_accelerator(arena, declared, SOURCE_DECLARED, err);
}
