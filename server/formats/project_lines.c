/* pyproject.toml: the standard's table, or Poetry's. */
#include "compat/known_sources.h"
#include "formats/request_lines.h"
#include "formats/toml.h"
#include "formats/toml_lines.h"
#include "pkg/name.h"

#define UV_CURE "give what 'uv export' writes, with its index"
#define POETRY_CURE "give poetry.lock, or what 'poetry export' writes"

enum { MAX_EXTRAS = 200 };

/* No line can say that a name comes from one index alone. A maker's is no secret, though. */
static bool check_index(struct toml_lines *out, const char *url, const char *cure)
{
    if (!url || !known_sources_have_site(url))
        return FAIL(out->err, ERROR_INVALID,
                    "it names an index of its own, which no requirement can say; %s", cure);
    strings_add(out->arena, &out->file->warnings,
                text_format(out->arena,
                            "%.200s is passed over; the build is chosen for the machine instead",
                            url));
    return true;
}

static bool check_uv_source(struct toml_lines *out, json_t *uv, const char *project, json_t *source)
{
    const char *name = json_text_at(source, "index");

    if (!name)
        return FAIL(out->err, ERROR_INVALID,
                    "[tool.uv.sources] takes %s from a place of its own; " UV_CURE, project);
    EACH_JSON(index, json_object_get(uv, "index"))
        if (json_says(index, "name", name))
            return check_index(out, json_text_at(index, "url"), UV_CURE);
    return check_index(out, NULL, UV_CURE);
}

static bool check_uv(struct toml_lines *out, json_t *uv, const struct request_lines *taken)
{
    EACH_MEMBER(key, value, uv)
        if (text_is_one_of(key, "index-url extra-index-url find-links constraint-dependencies "
                                "override-dependencies")
            && (json_is_string(value) || json_array_size(value)))
            return FAIL(out->err, ERROR_INVALID,
                        "no requirement can say what [tool.uv] %s does; " UV_CURE, key);
    EACH_JSON(index, json_object_get(uv, "index"))
        if (!json_true_at(index, "explicit")
            && !check_index(out, json_text_at(index, "url"), UV_CURE))
            return false;
    EACH_MEMBER(key, sources, json_object_get(uv, "sources")) {
        const char *project = name_normalize(out->arena, key);
        bool is_taken = false;
        EACH(line, *taken)
            is_taken |= text_equal(line->requirement.project, project);
        if (is_taken && json_is_object(sources) && !check_uv_source(out, uv, project, sources))
            return false;
        EACH_JSON(source, sources)
            if (is_taken && !check_uv_source(out, uv, project, source))
                return false;
    }
    return true;
}

static bool find_extra(struct toml_lines *out, json_t *extras, const char *name, json_t **list)
{
    EACH_MEMBER(key, value, extras) {
        *list = value;
        if (text_equal(name_normalize(out->arena, key), name))
            return true;
    }
    return FAIL(out->err, ERROR_INVALID, "the project has no extra [%.80s]", name);
}

/* A requirement on the project itself adds to `extras`. */
static bool add_list(struct toml_lines *out, const char *own, json_t *list, struct strings *extras)
{
    struct requirement requirement;

    if (list && !json_is_array(list))
        return FAIL(out->err, ERROR_INVALID, "its dependencies must be a list of strings");
    EACH_JSON(item, list) {
        const char *line = json_is_string(item) ? json_string_value(item) : "";
        if (!requirement_parse(out->arena, line, &requirement)
            || !text_equal(requirement.project, own)) {
            if (!toml_lines_add(out, line, NULL, (struct strings){0}))
                return false;
            continue;
        }
        if (*requirement.marker)
            return FAIL(out->err, ERROR_INVALID,
                        "it requires itself under a marker; install its folder instead");
        EACH_PIECE(extra, out->arena, requirement.extras, ", ")
            if (name_normalize(out->arena, extra) && extras->count < MAX_EXTRAS)
                strings_add(out->arena, extras, name_normalize(out->arena, extra));
    }
    return true;
}

static bool read_standard(struct toml_lines *out, json_t *document)
{
    json_t *project = json_object_get(document, "project"), *list;
    const char *name = json_text_at(project, "name");
    const char *own = name ? name_normalize(out->arena, name) : NULL;
    struct request_lines taken = {.most = 4 * REQUEST_LINES_MAX};
    struct strings extras = {0};

    PUSH_ALL(out->arena, extras, out->file->extras);
    if (!add_list(out, own, json_object_get(project, "dependencies"), &extras))
        return false;
    for (size_t i = 0; i < extras.count; i++)
        if (!find_extra(out, json_object_get(project, "optional-dependencies"), extras.items[i],
                        &list)
            || !add_list(out, own, list, &extras))
            return false;
    return request_lines_read(out->arena, strings_join(out->arena, out->file->lines, "\n"), &taken,
                              out->err)
           && check_uv(out, toml_find(document, "tool.uv"), &taken);
}

/* ^1.2.3 keeps the first part that is not 0, and ~1.2.3 the minor. NULL if it is no version. */
static const char *range_of(struct arena *arena, char sign, const char *text)
{
    struct version version;
    struct strings next = {0};
    int64_t number;

    if (!version_parse(arena, text, &version) || strchr(text, '!'))
        return NULL;
    EACH_STRING(part, version.release) {
        PUSH(arena, next, part);
        if (sign == '~' ? next.count == 2 : !text_equal(part, "0"))
            break;
    }
    if (!next.count || !text_to_number(next.items[next.count - 1], &number) || number == INT64_MAX)
        return NULL;
    next.items[next.count - 1] = text_format(arena, "%lld", (long long)number + 1);
    return text_format(arena, ">=%s,<%s", text, strings_join(arena, next, "."));
}

/* NULL if no specifier says the same. */
static const char *specifier_of(struct arena *arena, const char *constraint)
{
    struct strings clauses = {0};

    if (strchr(constraint, '|'))
        return NULL;
    EACH_PIECE(piece, arena, constraint, ",") {
        const char *clause = text_trim(arena, piece);
        if (text_equal(clause, "*"))
            continue;
        if (*clause == '^' || (*clause == '~' && clause[1] != '='))
            clause = range_of(arena, *clause, text_trim(arena, clause + 1));
        else if (!strspn(clause, "<>!~") && !text_starts(clause, "=="))
            clause = text_format(arena, "==%s", clause + (*clause == '='));
        if (!clause)
            return NULL;
        PUSH(arena, clauses, clause);
    }

    const char *text = strings_join(arena, clauses, ",");
    return specifier_parse(arena, text, &(struct specifier){0}) ? text : NULL;
}

static bool add_poetry_line(struct toml_lines *out, const char *name, json_t *value)
{
    struct arena *arena = out->arena;
    const char *version =
        json_is_string(value) ? json_string_value(value) : json_text_at(value, "version");
    const char *specifier = version ? specifier_of(arena, version) : NULL;
    struct strings extras = json_strings_at(arena, value, "extras");

    if (!specifier
        || (json_is_object(value)
            && !json_check_keys(value, "version extras markers optional source", out->err)))
        return FAIL(out->err, ERROR_INVALID,
                    "no one requirement can say what Poetry's table does of %.80s; " POETRY_CURE,
                    name);
    if (extras.count)
        name = text_format(arena, "%s[%s]", name, strings_join(arena, extras, ","));
    return toml_lines_add(out, text_format(arena, "%s%s", name, specifier),
                          json_text_at(value, "markers"), (struct strings){0});
}

static bool read_poetry(struct toml_lines *out, json_t *poetry)
{
    json_t *wanted = json_keep(out->arena, json_object()), *list;

    EACH_STRING(extra, out->file->extras) {
        if (!find_extra(out, json_object_get(poetry, "extras"), extra, &list))
            return false;
        EACH_JSON(name, list)
            if (json_is_string(name) && name_normalize(out->arena, json_string_value(name)))
                json_put_bool(wanted, name_normalize(out->arena, json_string_value(name)), true);
    }
    EACH_MEMBER(name, value, json_object_get(poetry, "dependencies")) {
        const char *project = name_normalize(out->arena, name);
        if (text_equal(project, "python")
            || (json_true_at(value, "optional") && !(project && json_object_get(wanted, project))))
            continue;
        if (!add_poetry_line(out, name, value))
            return false;
    }
    return true;
}

bool toml_lines_of_project(struct toml_lines *out, json_t *document)
{
    json_t *poetry = toml_find(document, "tool.poetry"),
           *project = json_object_get(document, "project");

    EACH_JSON(source, json_object_get(poetry, "source"))
        if (json_text_at(source, "url")
            && !check_index(out, json_text_at(source, "url"), POETRY_CURE))
            return false;
    if (json_object_get(poetry, "dependencies") && !json_object_get(project, "dependencies"))
        return read_poetry(out, poetry);
    if (!project
        || strings_contain(json_strings_at(out->arena, project, "dynamic"), "dependencies"))
        return FAIL(out->err, ERROR_INVALID,
                    "it does not list its dependencies under [project]; install its folder, or "
                    "give its requirements file");
    return read_standard(out, document);
}
