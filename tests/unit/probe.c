/* Lets the property tests call the parsers: a JSON list in, [FUNCTION, ARGUMENT…], and a JSON value
 * out, one a line. null means that the input was refused. */
#include <stdio.h>
#include <stdlib.h>

#include "compat/fit.h"
#include "compat/stack.h"
#include "pkg/name.h"
#include "pkg/specifier.h"

static json_t *probe_name(struct arena *arena, const char **arguments)
{
    return json_text(name_normalize(arena, arguments[0]));
}

static json_t *probe_version(struct arena *arena, const char **arguments)
{
    struct version version;

    return json_text(version_parse(arena, arguments[0], &version) ? version_text(arena, &version)
                                                                  : NULL);
}

static json_t *probe_compare(struct arena *arena, const char **arguments)
{
    struct version left, right;

    if (!version_parse(arena, arguments[0], &left) || !version_parse(arena, arguments[1], &right))
        return json_null();
    return json_integer(version_compare(&left, &right));
}

static json_t *probe_admits(struct arena *arena, const char **arguments)
{
    struct specifier specifier;
    struct version version;

    if (!specifier_parse(arena, arguments[0], &specifier)
        || !version_parse(arena, arguments[1], &version))
        return json_null();
    return json_boolean(specifier_admits(&specifier, &version));
}

static json_t *probe_filename(struct arena *arena, const char **arguments)
{
    struct filename name;
    struct error err;

    if (!filename_parse(arena, arguments[0], &name, &err))
        return json_null();
    return json_pack("[sss]", name.project, version_text(arena, &name.version),
                     filename_tags(arena, &name));
}

static json_t *probe_build_tags(struct arena *arena, const char **arguments)
{
    (void)arena;
    return json_integer(filename_compare_build_tags(*arguments[0] ? arguments[0] : NULL,
                                                    *arguments[1] ? arguments[1] : NULL));
}

static json_t *probe_fits(struct arena *arena, const char **arguments)
{
    struct package package = {0};
    struct selectors selectors = {0};
    struct error err;

    if (!filename_parse(arena, arguments[0], &package.name, &err)
        || !selectors_add_path(arena, &selectors, text_split(arena, arguments[1], "/"), &err))
        return json_null();
    return json_boolean(fit_judge(arena, &selectors, &package, (struct siblings){0}).verdict
                        != VERDICT_NO);
}

/* The marker, the machine's selectors and its extras. */
static json_t *probe_marker(struct arena *arena, const char **arguments)
{
    struct selectors selectors = {0};

    if (!selectors_add_path(arena, &selectors, text_split(arena, arguments[1], "/"),
                            &(struct error){0}))
        return json_null();

    enum answer answer = marker_answer(arguments[0], stack_world_of(&selectors, arguments[2]));
    return answer == ANSWER_UNKNOWN ? json_string("unknown") : json_boolean(answer == ANSWER_YES);
}

static const struct {
    const char *name;
    size_t arguments;
    json_t *(*call)(struct arena *arena, const char **arguments);
} probes[] = {
    {"name", 1, probe_name},         {"version", 1, probe_version},
    {"compare", 2, probe_compare},   {"admits", 2, probe_admits},
    {"filename", 1, probe_filename}, {"build_tags", 2, probe_build_tags},
    {"fits", 2, probe_fits},         {"marker", 3, probe_marker},
};

static bool answer(const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings words = json_to_strings(&arena, json_keep(&arena, json_loads(line, 0, NULL)));

    EACH_OF(probe, probes) {
        if (words.count == probe->arguments + 1 && text_equal(probe->name, words.items[0])) {
            puts(json_to_text(&arena, json_keep(&arena, probe->call(&arena, words.items + 1)), 0));
            return fflush(stdout) == 0;
        }
    }
    return false;
}

int main(void)
{
    char line[8192];

    while (fgets(line, sizeof line, stdin))
        if (!answer(line))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
