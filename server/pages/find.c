/* The finder: from a pasted machine or error to the builds that help. */
#include "pages/frame.h"
#include "pages/selector.h"
#include "pages/shown.h"
#include "pkg/name.h"
#include "registry/diagnose/diagnose.h"
#include "registry/overview/overview.h"
#include "registry/upstream/solve_loop.h"

enum { MAX_ROWS = 20, MAX_PROJECTS = 2000 };

static bool add_completions(struct op *op, json_t *data)
{
    struct strings names;

    selector_add_gpus(op->arena, NULL, data);
    if (!overview_project_names(op, &names))
        return false;
    names.count = names.count < MAX_PROJECTS ? names.count : MAX_PROJECTS;
    json_put(data, "projects", json_texts(names));
    return true;
}

static void show_findings(const struct page *page, json_t *findings)
{
    EACH_JSON(finding, findings) {
        json_t *advisory = json_object_get(finding, "advisory"),
               *builds = json_object_get(finding, "builds");
        if (json_is_object(advisory))
            shown_advisory(page, advisory);
        /* An advisory with nothing else to say repeats its text. */
        if (json_equal(json_object_get(finding, "cause"), json_object_get(finding, "cure")))
            json_put(finding, "cure", json_null());
        EACH_JSON(item, json_object_get(finding, "bundles"))
            shown_bundle(item);
        json_put(finding, "listing", shown_listing(page, builds));
    }
}

/* Its build, with the verdict. A row shows by itself that it is unstable or yanked. */
static json_t *judged_build(const json_t *match)
{
    json_t *build = json_object_get(match, "build"), *reasons = json_array();
    json_t *kinds = json_object_get(match, "reason_kinds");

    EACH_JSON(reason, json_object_get(match, "reasons"))
        if (!text_is_one_of(json_string_value(json_array_get(kinds, reason_index)),
                            "unstable yanked yanked-because"))
            json_array_append(reasons, reason);
    json_put(build, "verdict", json_incref(json_object_get(match, "verdict")));
    json_put(build, "reasons", reasons);
    return build;
}

static void add_matches(const struct page *page, json_t *answer)
{
    json_t *best = json_array(), *others = json_array(), *rejected = json_array();

    EACH_JSON(match, json_object_get(answer, "matches"))
        if (match_index <= MAX_ROWS)
            json_array_append(match_index ? others : best, judged_build(match));
    EACH_JSON(match, json_object_get(answer, "rejected"))
        if (match_index < MAX_ROWS)
            json_array_append(rejected, judged_build(match));
    EACH_JSON(match, best)
        shown_build(page, match);
    json_put(answer, "best", best);
    json_put(answer, "others", shown_listing(page, json_keep(page->op->arena, others)));
    json_put(answer, "turned_down", shown_listing(page, json_keep(page->op->arena, rejected)));
}

/* Gives the table's filters for the same machine and project. */
static struct pairs add_machine(const struct page *page, const char *project, json_t *answer)
{
    json_t *machine = json_object_get(answer, "machine"), *known = json_array(),
           *unknown = json_array();
    struct arena *arena = page->op->arena;
    struct strings capabilities = json_strings_at(arena, machine, "cc");
    struct pairs filters = frame_query_with(arena, (struct pairs){0}, "project", project);

    if (capabilities.count)
        json_put_text(machine, "cc", strings_join(arena, capabilities, ","));
    EACH_MEMBER(key, value, machine) {
        if (!json_is_string(value))
            continue;
        pairs_add(arena, &filters, key, json_string_value(value));
        json_array_append_new(known, shown_condition(key, json_string_value(value)));
    }
    EACH_JSON(value, json_object_get(machine, "unknown"))
        json_array_append_new(unknown, shown_condition(json_string_value(value), ""));
    json_put(answer, "known", known);
    json_put(answer, "unknown", unknown);
    json_put_bool(answer, "has_unknown", json_array_size(unknown));
    json_put(answer, "table", frame_link(page, "/", filters));
    return filters;
}

/* Among several projects no build is the best, so the visitor is asked for one. */
static bool add_candidates(struct op *op, struct pairs filters, json_t *answer)
{
    json_t *candidates;

    pairs_add(op->arena, &filters, "status", "stable");
    if (!overview_candidates(op, filters, &candidates))
        return false;
    if (candidates)
        json_put_pack(answer, "candidates", "{sO}", "list", candidates);
    return true;
}

static bool add_stack(struct page *page, const char *text, const char *wanted, json_t *turned_down,
                      json_t *data)
{
    struct op *op = page->op;
    struct pair parameters[] = {
        {"require", wanted},
        {"change_torch", frame_parameter(page, "change_torch") ? "true" : "false"}};
    json_t *answer;

    if (!solve_loop_stack(op, text, (struct pairs){parameters, COUNT_OF(parameters)}, &answer))
        return false;

    json_t *builds = json_keep(op->arena, json_array());
    struct strings names = {0};
    enum verdict worst = VERDICT_YES;
    EACH_JSON(member, json_object_get(answer, "builds")) {
        json_t *build = judged_build(member);
        enum verdict verdict = verdict_named(json_text_at(member, "verdict"));
        worst = verdict > worst ? verdict : worst;
        json_array_append(builds, build);
        if (json_true_at(member, "asked"))
            PUSH_FORMAT(op->arena, names, "%s %s", json_text_at(build, "project"),
                        json_text_at(build, "version"));
    }
    shown_tools(json_object_get(answer, "tools"));
    add_machine(page, NULL, answer);
    json_put_text(answer, "title", strings_join(op->arena, names, ", "));
    json_put_text(answer, "verdict", verdict_name(worst));
    json_put(answer, "turned_down", turned_down ? json_incref(turned_down) : json_null());
    json_put(answer, "listing", shown_listing(page, builds));
    json_put_bool(answer, "has_others", json_array_size(json_object_get(answer, "others")));
    json_put(answer, "is_stack", json_true());
    json_put(data, "answer", json_incref(answer));
    return true;
}

static bool is_extension(const json_t *build)
{
    return json_text_at(build, "torch_requires") || json_text_at(build, "torch_releases")
           || json_text_at(json_object_get(build, "labels"), "torch");
}

/* An error's text need not describe a machine, so with findings a failed match is passed over. */
static bool add_answer(struct page *page, const char *text, const char *wanted, json_t *data)
{
    struct op *op = page->op;
    const char *project = wanted ? name_normalize(op->arena, wanted) : NULL;
    struct pairs parameters = frame_query_with(op->arena, (struct pairs){0}, "project", project);
    json_t *diagnosis, *answer;

    if (!diagnose_text(op, text, project, &diagnosis))
        return false;
    json_t *findings = json_object_get(diagnosis, "findings");
    bool explained = json_array_size(findings) > 0;
    show_findings(page, findings);
    json_put(data, "findings", json_incref(findings));
    if (wanted && !project)
        return add_stack(page, text, wanted, NULL, data)
               || (explained && op->err->kind == ERROR_INVALID);
    if (!solve_loop_match(op, text, parameters, &answer))
        return explained && op->err->kind == ERROR_INVALID;
    if (explained && json_array_size(json_object_get(answer, "questions")))
        return true;
    add_matches(page, answer);

    /* An extension comes with its torch. */
    json_t *best = json_object_get(json_array_get(json_object_get(answer, "matches"), 0), "build");
    if (project && (is_extension(best) || frame_parameter(page, "change_torch")))
        return add_stack(page, text, project, json_object_get(answer, "turned_down"), data);

    struct pairs filters = add_machine(page, project, answer);
    json_put(answer, "is_stack", json_false());
    json_put(answer, "candidates", json_null());
    json_put(data, "answer", json_incref(answer));
    return project || add_candidates(op, filters, answer);
}

bool page_find(struct page *page)
{
    struct op *op = page->op;
    const char *text = frame_parameter(page, "text"), *gpu = frame_parameter(page, "gpu"),
               *project = frame_parameter(page, frame_parameter(page, "pick") ? "pick" : "project");
    const char *file = frame_parameter(page, "requirements"),
               *wanted =
                   file ? text_format(op->arena, "%s\n%s", project ? project : "", file) : project;
    json_t *data = json_make(
        op->arena, "{so so so so sb s[] sn sn}", "text", json_text(text), "gpu", json_text(gpu),
        "wanted", json_text(project), "requirements", json_text(file), "change_torch",
        frame_parameter(page, "change_torch") != NULL, "findings", "answer", "problem");
    const char *whole = text_format(op->arena, "%s\ngpu=%s", text ? text : "",
                                    gpu ? text_one_line(op->arena, gpu) : "");

    if ((gpu && !selectors_add(op->arena, &(struct selectors){0}, "gpu", gpu, op->err))
        || ((text || gpu) && !add_answer(page, whole, wanted, data))) {
        if (!frame_show_refusal(page, data))
            return false;
    }
    /* A paste must not end up in a link, from where it would reach logs. */
    page->query = (struct pairs){0};
    return add_completions(op, data) && frame_render(page, "find", "/find", data);
}
