#include "pkg/variant.h"

#include "pkg/metadata.h"

#define SCHEMAS "https://variants-schema.wheelnext.dev/peps/"
#define NAME_CHARACTERS LOWER_CASE DIGITS "_"

static bool refuse(struct error *err, const char *fault)
{
    return FAIL(err, ERROR_INVALID,
                "its variant.json %s; build the wheel again with a current variant tool", fault);
}

/* `characters` is NULL for any text. */
static bool is_word_list(const json_t *list, const char *characters)
{
    bool is_list = json_array_size(list) > 0;

    EACH_JSON(item, list)
        is_list = is_list && json_is_string(item)
                  && (!characters || text_has_only(json_string_value(item), characters));
    return is_list;
}

static bool is_provider(struct arena *arena, json_t *provider)
{
    json_t *requires = json_object_get(provider, "requires"),
           *api = json_object_get(provider, "plugin-api");
    bool is_sound = json_is_object(provider)
                    && json_check_keys(provider, "requires plugin-api", ERROR_IGNORED)
                    && is_word_list(requires, NULL) && (!api || json_is_string(api));
    struct requirement requirement;

    EACH_JSON(line, requires)
        is_sound = is_sound && requirement_parse(arena, json_string_value(line), &requirement);
    return is_sound;
}

static bool check_properties(json_t *properties, struct strings spaces, struct error *err)
{
    EACH_MEMBER(space, features, properties) {
        if (!strings_contain(spaces, space) || !json_object_size(features))
            return refuse(err, "has a namespace that is empty, or is not among default-priorities");
        EACH_MEMBER(feature, values, features)
            if (!text_has_only(feature, NAME_CHARACTERS)
                || !is_word_list(values, NAME_CHARACTERS "."))
                return refuse(err, "has a feature that is not a name with a list of values");
    }
    return true;
}

bool variant_read(struct arena *arena, const char *text, const char *label, json_t **document,
                  struct error *err)
{
    if (!text || strlen(text) > VARIANT_MAX_SIZE
        || !json_parse_object(arena, text, strlen(text), document, err))
        return refuse(err, "is no JSON object of at most 16 KiB");

    json_t *priorities = json_object_get(*document, "default-priorities"),
           *providers = json_object_get(*document, "providers"),
           *variants = json_object_get(*document, "variants"),
           *properties = json_object_get(variants, label),
           *spaces = json_object_get(priorities, "namespace");
    const char *schema = json_text_at(*document, "$schema");
    if (!schema || !text_is_one_of(schema, SCHEMAS "850/v0.2.0.json " SCHEMAS "825/v0.1.1.json"))
        return refuse(err, "must have the $schema " SCHEMAS "850/v0.2.0.json or 825/v0.1.1.json");
    if (!json_check_keys(*document,
                         strstr(schema, "/850/") ? "$schema default-priorities variants providers"
                                                 : "$schema default-priorities variants",
                         err)
        || !json_check_keys(priorities, "namespace", err))
        return refuse(err, "has a key that its schema lacks");
    if (!is_word_list(spaces, NAME_CHARACTERS)
        || (strstr(schema, "/850/") && !json_is_object(providers)))
        return refuse(err, "lacks default-priorities.namespace or providers");
    EACH_MEMBER(space, provider, providers)
        if (!text_has_only(space, NAME_CHARACTERS) || !is_provider(arena, provider))
            return refuse(err, "has a provider that is not just requires and plugin-api");
    EACH_JSON(space, spaces)
        if (providers
            && (json_object_size(providers) != json_array_size(spaces)
                || !json_object_get(providers, json_string_value(space))))
            return refuse(err, "must have one provider for each namespace of default-priorities");
    if (json_object_size(variants) != 1 || !json_is_object(properties))
        return refuse(err, "must describe the label in the wheel's name, and that alone");
    if (text_equal(label, "null") != !json_object_size(properties))
        return refuse(err, "must give properties to every label but null");
    return check_properties(properties, json_to_strings(arena, spaces), err);
}

struct strings variant_values(struct arena *arena, json_t *document, const char *space,
                              const char *feature)
{
    json_t *properties =
        json_object_iter_value(json_object_iter(json_object_get(document, "variants")));

    return json_strings_at(arena, json_object_get(properties, space), feature);
}

static bool fail_to_agree(struct error *err, const char *what, const char *name)
{
    return FAIL(err, ERROR_CONFLICT,
                "another wheel of this version has a variant.json with another %s%.80s; make them "
                "agree, or raise the version",
                what, name);
}

static bool merge_members(json_t *all, json_t *own, const char *key, const char *what,
                          struct error *err)
{
    json_t *known = json_object_get(all, key);

    EACH_MEMBER(name, value, json_object_get(own, key)) {
        if (json_object_get(known, name) && !json_equal(json_object_get(known, name), value))
            return fail_to_agree(err, what, name);
        json_object_set(known, name, value);
    }
    return true;
}

/* One list must begin with the other, and the longer one counts. */
static bool merge_priorities(json_t *all, json_t *own, struct error *err)
{
    json_t *known = json_object_get(json_object_get(all, "default-priorities"), "namespace");

    EACH_JSON(space, json_object_get(json_object_get(own, "default-priorities"), "namespace")) {
        if (space_index == json_array_size(known))
            json_array_append(known, space);
        if (!json_equal(json_array_get(known, space_index), space))
            return fail_to_agree(err, "order of namespaces", "");
    }
    return true;
}

bool variant_merge(struct arena *arena, const struct package *package, json_t *all,
                   struct error *err)
{
    json_t *own;

    if (!variant_read(arena, facts_get(package->facts, VARIANT_DOCUMENT), package->name.variant,
                      &own, err))
        return false;
    if (!json_object_size(all))
        return json_object_update(all, own) == 0;
    if (!json_equal(json_object_get(all, "$schema"), json_object_get(own, "$schema")))
        return fail_to_agree(err, "$schema", "");
    return merge_priorities(all, own, err)
           && merge_members(all, own, "providers", "provider for ", err)
           && merge_members(all, own, "variants", "meaning of the label ", err);
}

const char *variant_file_name(struct arena *arena, const struct filename *name)
{
    return text_format(arena, "%s-%s-variants.json", text_replace(arena, name->project, "-", "_"),
                       version_text(arena, &name->version));
}
