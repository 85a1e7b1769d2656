/* One build. */
#include "catalog/project_rows.h"
#include "pages/facts_shown.h"
#include "pages/frame.h"
#include "pages/shown.h"
#include "registry/describe/describe.h"
#include "registry/describe/installers.h"

static bool add_twins(struct snapshot *snapshot, const struct build *build, json_t *data)
{
    json_t *twins = json_array();
    struct builds namesakes;

    json_put(data, "twins", twins);
    json_put(data, "stable_twin", json_null());
    if (!build_rows_named(snapshot->txn, &build->package.name, &namesakes))
        return false;
    EACH(other, namesakes) {
        struct entry entry;
        if (other->id == build->id || other->deleted)
            continue;
        if (!snapshot_enter(snapshot, other, &entry))
            return false;
        json_t *twin = json_pack(
            "{ss so ss so}", "sha256", other->sha256, "short", json_sprintf("%.12s", other->sha256),
            "standing", offer_name(entry.offer.standing), "differences",
            facts_shown_differences(build->package.facts, other->package.facts));
        json_array_append_new(twins, twin);
        if (offer_recommends(entry.offer.standing)
            && json_is_null(json_object_get(data, "stable_twin")))
            json_put(data, "stable_twin", json_incref(twin));
    }
    json_put(data, "has_twins", json_boolean(json_array_size(twins)));
    return true;
}

/* An advisory about this build alone is what the page's own form makes, and can take back. */
static json_t *own_flags(const json_t *described)
{
    json_t *flags = json_array(), *advisory;
    size_t index;

    json_array_foreach(json_object_get(described, "advisories"), index, advisory)
        if (json_is_true(json_object_get(advisory, "unstable"))
            && json_object_get(advisory, "sha256"))
            json_array_append(flags, advisory);
    return flags;
}

static void add_recipe(const struct page *page, json_t *described, json_t *data)
{
    json_t *recipe = json_object_get(described, "recipe"),
           *tested = json_object_get(described, "tested"),
           *notes = shown_prose(page, json_object_get(described, "notes"));
    struct strings commands = json_to_strings(page->op->arena, json_object_get(recipe, "commands"));

    json_put(data, "written_notes", notes);
    json_put(data, "commands", json_text(strings_join(page->op->arena, commands, "\n")));
    json_put(data, "has_recipe",
             json_boolean(!json_is_null(notes) || !json_is_null(recipe) || !json_is_null(tested)));
}

static size_t length_of(const json_t *described, const char *key)
{
    return json_array_size(json_object_get(described, key));
}

static void add_details(const struct page *page, const struct build *build, json_t *described,
                        json_t *data)
{
    const struct package *package = &build->package;
    json_t *installers = json_object_get(data, "installers");
    json_t *installer;
    size_t index;

    json_array_foreach(installers, index, installer)
        json_put(installer, "first", json_boolean(!index));
    shown_build(page, described);
    json_put(data, "build", json_incref(described));
    json_put(data, "facts", facts_shown_rows(package));
    json_put(data, "gpus", facts_shown_gpus(package));
    json_put(data, "requires", json_texts(package->requires_dist));
    json_put(data, "flags", own_flags(described));
    json_put(data, "is_wheel", json_boolean(package->name.kind == FILE_WHEEL));
    json_put(data, "has_missing", json_boolean(length_of(described, "missing")));
    json_put(data, "has_libraries", json_boolean(length_of(described, "needs")));
    json_put(data, "has_needs",
             json_boolean(package->requires_dist.count || length_of(described, "needs")));
    json_put(data, "has_requires", json_boolean(package->requires_dist.count));
    json_put(data, "has_issues",
             json_boolean(package->warnings.count || length_of(described, "advisories")));
    add_recipe(page, described, data);
}

bool page_build(struct page *page)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = page->op;
    json_t *data = frame_data(page), *described, *installers;
    struct project project;
    struct snapshot snapshot;
    struct build *build;
    struct entry entry;

    if (!snapshot_begin(&snapshot, op, &txn, TXN_READ)
        || !snapshot_find(&txn, page->subject, false, &build)
        || !snapshot_enter(&snapshot, build, &entry)
        || !project_rows_find(&txn, build->package.name.project, &project)
        || !describe_build_briefly(&snapshot, NULL, build, &described)
        || !installers_describe(&snapshot, &entry, page->is_static, &installers)
        || !add_twins(&snapshot, build, data))
        return false;
    json_put(data, "installers", json_incref(installers));
    json_put(data, "project_status", shown_standing(&project));
    add_details(page, build, described, data);
    return frame_render(page, "build", text_format(op->arena, "/builds/%s/", build->sha256), data);
}
