#include "pkg/fact_input.h"

#include "base/date.h"
#include "base/utf8.h"
#include "pkg/dotted.h"
#include "pkg/kernels.h"

#define SOURCE_DECLARED "declared by the uploader"
#define SOURCE_OVERRIDDEN "set by an admin"

enum { MAX_FACTS = 64, MAX_LABEL_NAME = 40, MAX_LABEL_VALUE = 100, MAX_LIST_SIZE = 8192 };

/* Each level's own name, then other spellings. */
static const char *const simd_levels[] = {"sse2 sse x86-64 x86_64",
                                          "sse4 sse4.1 sse4.2 sse41 sse42 sse4.x sse4_1 sse4_2",
                                          "avx avx1", "avx2", "avx512 avx-512 avx512f"};

static const char *parse_simd(struct arena *arena, const char *text)
{
    EACH_OF(level, simd_levels)
        if (text_is_one_of(text, *level))
            return text_slice(arena, *level, strcspn(*level, " "));
    return NULL;
}

int fact_input_simd_rank(const char *name)
{
    EACH_OF(level, simd_levels)
        if (text_is_one_of(name, *level))
            return (int)(level - simd_levels);
    return -1;
}

static const char *parse_accelerator(struct arena *arena, const char *text)
{
    if (text_is_one_of(text, "none cpu"))
        return "none";
    return text_is_one_of(text, "cuda rocm") ? text_copy(arena, text) : NULL;
}

static const char *parse_cuda(struct arena *arena, const char *text)
{
    return dotted_text(arena, dotted_parse_cuda(text));
}

static const char *parse_cudnn(struct arena *arena, const char *text)
{
    return dotted_text(arena, dotted_parse_cudnn(text));
}

static const char *parse_dotted(struct arena *arena, const char *text)
{
    return dotted_text(arena, dotted_parse(text));
}

static const char *parse_names(struct arena *arena, const char *text)
{
    struct strings names = text_split(arena, text, ", ");

    strings_sort(names);
    return strings_join(arena, names, ",");
}

static const char *parse_brings(struct arena *arena, const char *text)
{
    const char *names = parse_names(arena, text);

    return !*names || text_is_one_of(names, "cuda cudnn cuda,cudnn") ? names : NULL;
}

static const char *parse_capabilities(struct arena *arena, const char *text)
{
    struct targets targets = {0}, plain = {0};
    struct error ignored;

    if (*text && !targets_parse(arena, text, &targets, &ignored))
        return NULL;
    EACH(target, targets)
        targets_add(arena, &plain,
                    (struct target){.capability = target->capability, .suffix = target->suffix});
    return strings_join(arena, targets_of_kind(arena, plain, false), ",");
}

static const struct {
    const char *key;
    const char *(*parse)(struct arena *arena, const char *text);
    const char *expected;
    bool keeps_case;
} readers[] = {
    {"accelerator", parse_accelerator, "cuda, rocm or none", false},
    {"cuda", parse_cuda, "a version such as 9.0 or 12", false},
    {"cudnn", parse_cudnn, "a version such as 7 or 7.1", false},
    {"brings", parse_brings, "a list of cuda and cudnn", false},
    {"sass", parse_capabilities, "a list such as 5.2,6.1", false},
    {"ptx", parse_capabilities, "a list such as 5.2,6.1", false},
    {"glibc", parse_dotted, "a version such as 2.28", false},
    {"macos", parse_dotted, "a version such as 10.13", false},
    {"simd", parse_simd, "sse2, sse4, avx, avx2 or avx512", false},
    {"built", date_parse, "a date such as 2018-08-01", true},
    {"needs", parse_names, "a list of library names", true},
    {"imports", parse_names, "a list of module names", true},
};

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

bool fact_input_value(struct arena *arena, const char *key, const char *text, const char **value,
                      struct error *err)
{
    const char *label = text_after(key, LABEL_PREFIX);

    *value = text = text_trim(arena, text);
    if (!utf8_is_printable(text) || strlen(text) > MAX_LIST_SIZE)
        return FAIL(err, ERROR_INVALID, "%.80s must be one line of UTF-8 text, at most %d bytes",
                    key, MAX_LIST_SIZE);
    if (label)
        return read_label(label, text, err);
    EACH_OF(reader, readers) {
        if (!text_equal(reader->key, key))
            continue;
        *value = reader->parse(arena, reader->keeps_case ? text : text_lower(arena, text));
        return *value
               || FAIL(err, ERROR_INVALID, "%s is '%.80s', but must be %s", key, text,
                       reader->expected);
    }
    return FAIL(
        err, ERROR_INVALID,
        "'%.80s' is not a fact; the facts are accelerator, cuda, cudnn, brings, cc, sass, ptx, "
        "glibc, macos, simd, built, needs, imports and label.NAME",
        key);
}

bool fact_input_is_declarable(const char *key)
{
    return text_is_one_of(key, "accelerator cuda cudnn cc simd built")
           || text_starts(key, LABEL_PREFIX);
}

/* Naming a CUDA, a cuDNN or a target names the accelerator too. */
static bool imply_accelerator(struct arena *arena, struct facts *facts, const char *source,
                              struct error *err)
{
    const char *accelerator = facts_get(*facts, "accelerator");
    const char *sass = facts_get(*facts, "sass"), *ptx = facts_get(*facts, "ptx");

    if (facts->count > MAX_FACTS)
        return FAIL(err, ERROR_INVALID, "a build takes at most %d facts and labels", MAX_FACTS);
    if (!facts_get(*facts, "cuda") && !facts_get(*facts, "cudnn") && !(sass && *sass)
        && !(ptx && *ptx))
        return true;
    if (accelerator && !text_equal(accelerator, "cuda"))
        return FAIL(
            err, ERROR_INVALID,
            "accelerator is '%s', so cuda, cudnn and cc cannot be given; drop one or the other",
            accelerator);
    facts_set(arena, facts, (struct fact){"accelerator", "cuda", source});
    return true;
}

static bool declare(struct arena *arena, const char *key, const char *text, struct facts *declared,
                    struct error *err)
{
    struct fact fact = {.key = key, .source = SOURCE_DECLARED};
    const char *earlier = facts_get(*declared, key);

    if (!fact_input_value(arena, key, text, &fact.value, err))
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
            return FAIL(err, ERROR_INVALID,
                        "'%.80s' cannot be declared; these can: accelerator, cuda, cudnn, cc, "
                        "simd, built, label.NAME",
                        key);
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
    size_t index;
    json_t *item;

    json_array_foreach(value, index, item)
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
    json_t *labels = json_object_get(object, "labels"), *value;
    const char *key;

    json_object_foreach(object, key, value)
        if (!(value == labels && json_is_object(labels))
            && !flatten_member(arena, key, value, fields, err))
            return false;
    json_object_foreach(labels, key, value)
        if (!flatten_member(arena, text_format(arena, LABEL_PREFIX "%s", key), value, fields, err))
            return false;
    return true;
}

static bool override_targets(struct arena *arena, const char *text, struct facts *overridden,
                             struct error *err)
{
    struct targets targets = {0};

    facts_remove(overridden, "sass");
    facts_remove(overridden, "ptx");
    if (text && !targets_parse(arena, text, &targets, err))
        return false;
    if (text)
        kernels_state_targets(arena, overridden, targets, SOURCE_OVERRIDDEN);
    return true;
}

static bool override(struct arena *arena, struct pair field, struct facts *overridden,
                     struct error *err)
{
    struct fact fact = {.key = field.key, .source = SOURCE_OVERRIDDEN};

    if (text_equal(field.key, "cc"))
        return override_targets(arena, field.value, overridden, err);
    if (!field.value && fact_kind_of(field.key)) {
        facts_remove(overridden, field.key);
        return true;
    }
    if (!fact_input_value(arena, field.key, field.value ? field.value : "", &fact.value, err))
        return false;
    facts_set(arena, overridden, fact);
    return true;
}

bool fact_input_overrides(struct arena *arena, json_t *changes, struct facts *overridden,
                          struct error *err)
{
    static const char implied[] = "implied by what an admin set";
    const struct fact *accelerator = facts_find(*overridden, "accelerator");
    struct pairs fields = {0};

    if (!json_is_object(changes))
        return FAIL(err, ERROR_INVALID, "facts must be an object, such as {\"cuda\": \"9.0\"}");
    if (!fact_input_flatten(arena, changes, &fields, err))
        return false;
    /* It must not outlive the overrides that implied it. */
    if (accelerator && text_equal(accelerator->source, implied))
        facts_remove(overridden, "accelerator");
    EACH(field, fields)
        if (!override(arena, *field, overridden, err))
            return false;
    return imply_accelerator(arena, overridden,
                             facts_get(*overridden, "accelerator") ? SOURCE_OVERRIDDEN : implied,
                             err);
}
