#include "registry/export/export_views.h"

#include "catalog/build_rows.h"
#include "catalog/project_rows.h"

struct collection {
    struct op *op;
    struct strings *views;
};

static void add_path(struct collection *collection, const char *path)
{
    struct arena *arena = collection->op->arena;

    if (!strings_contain(*collection->views, path))
        PUSH(arena, *collection->views, text_copy(arena, path));
}

/* A file server knows no spellings, so both usual ones are written. */
static bool add_views_of(struct collection *collection, struct arena *scratch, struct facts facts)
{
    struct error *err = collection->op->err;

    const char *cuda = facts_get(facts, "cuda"), *cuda_view = NULL;
    const char *lists[] = {facts_get(facts, "sass"), facts_get(facts, "ptx")};
    struct selectors selectors = {0};
    struct targets targets = {0};

    if (facts_say(facts, "accelerator", "none"))
        add_path(collection, "/cpu/simple/");
    if (cuda) {
        if (!selectors_add(scratch, &selectors, "cuda", cuda, err))
            return false;
        cuda_view = selectors_index_path(scratch, &selectors);
        add_path(collection, cuda_view);
        add_path(collection, text_format(scratch, "/cuda=%s/simple/", cuda));
    }
    EACH_OF(list, lists)
        if (*list && **list && !targets_parse(scratch, *list, &targets, err))
            return false;
    EACH(target, targets) {
        const char *view = text_format(scratch, "/sm%d/simple/", target->capability);
        add_path(collection, view);
        add_path(collection, text_format(scratch, "/cc=%s/simple/",
                                         target_capability_text(scratch, target->capability)));
        if (cuda_view)
            add_path(collection, text_replace(scratch, cuda_view, "/simple/", view));
    }
    return true;
}

bool export_views_in_use(struct op *op, struct strings *views)
{
    AUTO_TXN struct txn txn = {0};
    struct collection collection = {op, views};
    struct strings projects;
    struct builds builds;

    add_path(&collection, "/simple/");
    if (!op_begin(op, &txn, TXN_READ) || !project_rows_names(&txn, &projects))
        return false;
    EACH_STRING(project, projects) {
        AUTO_ARENA struct arena scratch = {0};
        struct txn of_project = txn;
        of_project.arena = &scratch;
        if (!build_rows_of_project(&of_project, project, NULL, &builds))
            return false;
        EACH(build, builds)
            if (!add_views_of(&collection, &scratch, build->package.facts))
                return false;
    }
    return true;
}

static bool read_segments(struct op *op, const char *path, struct strings *segments)
{
    *segments = text_split(op->arena, path, "/");
    segments->count -=
        segments->count && text_equal(segments->items[segments->count - 1], "simple");
    EACH(segment, *segments)
        if (!(*segment = url_decode(op->arena, *segment)))
            return FAIL(op->err, ERROR_INVALID, "a selector is not text");
    return true;
}

bool export_view_selectors(struct op *op, const char *view, struct selectors *selectors)
{
    struct strings segments;

    *selectors = (struct selectors){0};
    return read_segments(op, view, &segments)
           && selectors_add_path(op->arena, selectors, segments, op->err);
}

bool export_views_add(struct op *op, const char *typed, struct strings *views)
{
    struct buffer path = {.arena = op->arena};
    struct selectors selectors;
    struct strings segments;

    if (!export_view_selectors(op, typed, &selectors) || !read_segments(op, typed, &segments))
        return FAIL(op->err, op->err->kind, "--view %s: %s", typed, op->err->message);
    EACH_STRING(segment, segments)
        buffer_format(&path, "/%s",
                      text_replace(op->arena, url_encode(op->arena, segment), "%3D", "="));
    buffer_add(&path, "/simple/");
    strings_add(op->arena, views, buffer_text(&path));
    strings_add(op->arena, views, selectors_index_path(op->arena, &selectors));
    return true;
}
