#include "registry/solve/member_input.h"

#include "base/digest.h"
#include "compat/stack.h"
#include "compat/torch_table.h"
#include "inspect/predicted_facts.h"
#include "pkg/name.h"

enum { MAX_TEXT = 4000, MAX_LIST = 2000, MAX_FACTS = 200, MAX_FACT_SIZE = 256 * KIB };

static bool is_line(const json_t *value)
{
    return json_is_string(value) && json_string_length(value) <= MAX_TEXT
           && !strpbrk(json_string_value(value), "\r\n");
}

static bool is_list(const json_t *value)
{
    EACH_JSON(item, value)
        if (!is_line(item))
            return false;
    return json_is_array(value) && json_array_size(value) <= MAX_LIST;
}

static bool has_its_type(const char *key, const json_t *value)
{
    if (text_is_one_of(key, "elsewhere installed source"))
        return json_is_boolean(value);
    if (text_is_one_of(key, "hashes requires_dist"))
        return is_list(value);
    if (text_equal(key, "size"))
        return json_is_integer(value) && json_integer_value(value) >= 0
               && (uint64_t)json_integer_value(value) < 1024 * GIB;
    return text_equal(key, "inspection") ? json_is_object(value) : is_line(value);
}

static bool check_fields(struct op *op, json_t *fields)
{
    if (!json_is_object(fields))
        return FAIL(op->err, ERROR_INVALID, "it must be an object");
    EACH_MEMBER(key, value, fields)
        if (!json_is_null(value) && !has_its_type(key, value))
            return FAIL(op->err, ERROR_INVALID, "%.80s has the wrong type, or is too long", key);
    return json_check_keys(fields,
                           "name version filename sha256 hashes size marker requires_dist "
                           "requires_python elsewhere installed source inspection",
                           op->err);
}

static bool read_hashes(struct op *op, json_t *fields, struct given_member *member)
{
    member->hashes = json_strings_at(op->arena, fields, "hashes");
    if (json_text_at(fields, "sha256"))
        PUSH(op->arena, member->hashes, json_text_at(fields, "sha256"));
    EACH(hash, member->hashes)
        if (!digest_is_sha256(*hash = text_lower(op->arena, *hash)))
            return FAIL_SAYING(op->err, ERROR_INVALID, "refusal.hash");
    return true;
}

/* It is trusted no further than a confined child's reply, and misleads only its sender. */
static bool read_inspection(struct op *op, json_t *inspection, struct package *package)
{
    bool is_sound = package_decode(op->arena, inspection, package, ERROR_IGNORED)
                    && package->facts.count <= MAX_FACTS
                    && is_list(json_object_get(inspection, "requires_dist"));

    EACH(fact, package->facts)
        is_sound &= strlen(fact->value) <= MAX_FACT_SIZE;
    package->torch_exports = NULL;
    return is_sound
           || FAIL(op->err, ERROR_INVALID, "inspection must be as /api/v1/inspect answered it");
}

static const char *metadata_of(struct arena *arena, json_t *fields, const struct filename *name)
{
    struct buffer text = {.arena = arena};
    const char *version = json_text_at(fields, "version");

    buffer_format(&text, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name->project,
                  version ? version : version_text(arena, &name->version));
    if (json_text_at(fields, "requires_python"))
        buffer_format(&text, "Requires-Python: %s\n", json_text_at(fields, "requires_python"));
    EACH_JSON(line, json_object_get(fields, "requires_dist"))
        buffer_format(&text, "Requires-Dist: %s\n", json_string_value(line));
    return buffer_text(&text);
}

static bool make_filename(struct op *op, json_t *fields, const struct selectors *machine,
                          const char **filename)
{
    struct strings platform = torch_table_platform_for(stack_platform_of(machine));
    const char *name = json_text_at(fields, "name"), *text = json_text_at(fields, "version");
    struct version version;

    if (!name || !text)
        return FAIL(op->err, ERROR_INVALID, "give its name and version, or its filename");
    if (!name_parse(op->arena, name, &name, op->err))
        return false;
    if (!version_parse(op->arena, text, &version))
        return FAIL(op->err, ERROR_INVALID, "'%.80s' is not a version", text);
    *filename =
        text_format(op->arena, "%s-%s-py2.py3-none-%s.whl", text_replace(op->arena, name, "-", "_"),
                    version_text(op->arena, &version), platform.count ? platform.items[0] : "any");
    return true;
}

static bool read_package(struct op *op, json_t *fields, const struct selectors *machine,
                         struct given_member *member)
{
    struct listing_info info = {.size = member->size};
    const char *filename = json_text_at(fields, "filename");

    if (member->is_inspected)
        return read_inspection(op, json_object_get(fields, "inspection"), &member->package);
    if (filename && !text_ends(filename, ".whl") && json_text_at(fields, "name")) {
        member->is_source = true;
        member->has_filename = false;
        filename = NULL;
    }
    if ((!filename && !make_filename(op, fields, machine, &filename))
        || !filename_parse_variant(op->arena, filename_repair(op->arena, filename), &info.name,
                                   op->err))
        return false;
    info.metadata = metadata_of(op->arena, fields, &info.name);
    member->package = predicted_facts_package(op->arena, &info);
    /* The machine has it, whatever its tags were. */
    if (!member->has_filename) {
        facts_remove(&member->package.facts, "glibc");
        facts_remove(&member->package.facts, "macos");
    }
    return true;
}

static bool read_member(struct op *op, json_t *fields, const struct selectors *machine,
                        struct given_member *member)
{
    const char *marker = json_text_at(fields, "marker"), *name = json_text_at(fields, "name");
    bool is_inspected = json_is_object(json_object_get(fields, "inspection"));

    *member =
        (struct given_member){.marker = marker ? marker : "",
                              .size = (uint64_t)json_number_at(fields, "size"),
                              .has_filename = is_inspected || json_text_at(fields, "filename"),
                              .is_inspected = is_inspected,
                              .is_elsewhere = is_inspected || json_true_at(fields, "elsewhere"),
                              .is_installed = json_true_at(fields, "installed"),
                              .is_source = json_true_at(fields, "source")};
    if (!check_fields(op, fields) || !read_hashes(op, fields, member)
        || !read_package(op, fields, machine, member))
        return false;
    member->project = member->package.name.project;
    member->version = member->package.name.version;
    member->is_source |= member->package.name.kind != FILE_WHEEL;
    return !name || text_equal(name_normalize(op->arena, name), member->project)
           || FAIL(op->err, ERROR_INVALID, "its file is one of %s, not of %.80s", member->project,
                   name);
}

bool member_input_read(struct op *op, json_t *list, const struct selectors *machine,
                       struct given_members *members)
{
    struct given_member member;

    *members = (struct given_members){0};
    if (list && (!json_is_array(list) || json_array_size(list) > MAX_GIVEN_MEMBERS))
        return FAIL(op->err, ERROR_INVALID, "members and wheels are lists of at most %d objects",
                    MAX_GIVEN_MEMBERS);
    EACH_JSON(fields, list) {
        if (read_member(op, fields, machine, &member))
            PUSH(op->arena, *members, member);
        else if (member.is_installed) /* old environments hold odd versions */
            op_warn(op, "member %zu is passed over: %s", fields_index + 1, op->err->message);
        else
            return FAIL(op->err, ERROR_INVALID, "member %zu: %s", fields_index + 1,
                        op->err->message);
        *op->err = (struct error){0};
    }
    return true;
}
