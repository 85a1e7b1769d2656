/* The command under the filters, and what it would leave undone. */
#include "pages/selector.h"
#include "registry/describe/describe.h"
#include "registry/describe/steps.h"
#include "registry/index/exact_view.h"

static size_t count_of(struct browse_choices choices, const char *value)
{
    EACH(choice, choices)
        if (text_equal(choice->value, value))
            return choice->count;
    return 0;
}

static const char *requirement_of(struct arena *arena, const struct selection *selection)
{
    const char *version = selection->query.version;
    struct version plain;

    if (!selection->project)
        return "PROJECT";
    if (!version)
        return selection->project;
    return text_shell_word(arena,
                           text_format(arena, "%s%s%s", selection->project,
                                       version_parse(arena, version, &plain) ? "==" : "", version));
}

static bool needs_more_than_pip(const json_t *builds)
{
    size_t index;
    json_t *build;

    json_array_foreach(builds, index, build)
        if (json_array_size(json_object_get(build, "bundles"))
            || json_is_true(json_object_get(json_object_get(build, "shown"), "patched")))
            return true;
    return false;
}

/* Does the index list builds that an advisory warns of? */
static bool lists_unstable(const struct snapshot *snapshot, const struct selection *selection)
{
    EACH(advisory, snapshot->advisories)
        if (offer_is_alarm(advisory) && offer_overrules(&selection->query.selectors, advisory)
            && selection->found.advisory.items[advisory - snapshot->advisories.items].count)
            return count_of(selection->found.status, offer_name(STANDING_UNSTABLE));
    return false;
}

static bool is_any_served(const struct selection *selection)
{
    EACH(choice, selection->found.status)
        if (choice->count && offer_serves(offer_named(choice->value))
            && (choice->chosen || !selection->query.status))
            return true;
    return false;
}

/* Where one build is left, its own steps are the answer. */
static bool describe_only(struct snapshot *snapshot, const struct entry *entry, json_t *command)
{
    json_t *build;

    if (!describe_build(snapshot, NULL, entry->build, &build))
        return false;
    json_put(command, "lines", json_incref(json_object_get(build, "install")));
    json_put(command, "caution",
             json_text(offer_recommends(entry->offer.standing)
                           ? NULL
                           : offer_name(entry->offer.standing)));
    return true;
}

static bool describe_choice(struct snapshot *snapshot, const struct selection *selection,
                            const json_t *builds, json_t *command)
{
    struct op *op = snapshot->op;
    const struct selectors *view = &selection->query.selectors;
    const struct package *first = &selection->found.entries.items[0].build->package;
    const char *status = selection->query.status, *caution = NULL, *hint = NULL;
    bool supplied = true;

    if (selection->project
        && !exact_view_supplies(snapshot, op->arena, view, steps_requirements(op->arena, first),
                                &supplied))
        return false;
    if (lists_unstable(snapshot, selection))
        caution = "listed";
    else if (!count_of(selection->found.status, "stable")
             || (status && !text_equal(status, "stable")))
        caution = "withheld";
    if (!selection->project)
        hint = "project";
    else if (!supplied)
        hint = "dependencies";
    else if (needs_more_than_pip(builds))
        hint = "extras";
    json_put(command, "lines",
             json_pack("[o]", json_sprintf("%s %s", steps_pip_command(op->arena, &op->base, view),
                                           requirement_of(op->arena, selection))));
    json_put(command, "caution", json_text(caution));
    json_put(command, "hint", json_text(hint));
    return true;
}

bool selector_add_command(const struct page *page, struct snapshot *snapshot,
                          const struct selection *selection, const json_t *builds, json_t *data)
{
    const struct op *op = snapshot->op;
    struct entries entries = selection->found.entries;

    if (!entries.count || !is_any_served(selection)) {
        json_put(data, "command", json_null());
        return true;
    }
    json_t *command =
        json_pack("{ss sn}", "index",
                  steps_index_url(op->arena, &op->base, &selection->query.selectors), "hint");
    json_put(data, "command", command);
    return selection->found.total == 1 && !page->is_static
               ? describe_only(snapshot, entries.items, command)
               : describe_choice(snapshot, selection, builds, command);
}
