#include "registry/export/export_views.h"

#include "catalog/build_rows.h"
#include "catalog/bundle_rows.h"
#include "catalog/fact_rows.h"
#include "catalog/project_rows.h"
#include "compat/reference.h"
#include "compat/stack.h"
#include "pkg/gfx.h"

/* A file server knows no spellings, so both usual ones are written. */
static bool add_views_of(struct op *op, const char *cuda, const char *capabilities,
                         struct strings *views)
{
    struct arena *arena = op->arena;
    struct selectors selectors = {0};
    struct targets targets = {0};

    if ((cuda && !selectors_add(arena, &selectors, CUDA_KEY, cuda, op->err))
        || (capabilities && !targets_parse(arena, capabilities, &targets, op->err)))
        return false;

    const char *cuda_view = selectors_index_path(arena, &selectors);
    strings_add(arena, views, cuda_view);
    if (cuda)
        strings_add(arena, views, text_format(arena, "/cuda=%s/simple/", cuda));
    EACH(target, targets) {
        const char *view = text_format(arena, "/sm%d/simple/", target->capability);
        strings_add(arena, views, view);
        strings_add(arena, views,
                    text_format(arena, "/cc=%s/simple/",
                                target_capability_text(arena, target->capability)));
        strings_add(arena, views, text_replace(arena, cuda_view, "/simple/", view));
    }
    return true;
}

struct gathering {
    struct arena *arena;
    struct strings *views;
};

static void add_view(const struct gathering *gathering, struct arena *scratch, const char *key,
                     const char *value)
{
    struct selectors selectors = {0};

    if (!value || !selectors_add(scratch, &selectors, key, value, ERROR_IGNORED))
        return;

    const char *view = selectors_index_path(scratch, &selectors);
    if (!strings_contain(*gathering->views, view))
        PUSH(gathering->arena, *gathering->views, text_copy(gathering->arena, view));
}

/* Those for AMD's GPUs, for each torch and each minor of it, and for a machine without a GPU. */
static bool add_views_of_build(void *gathering, struct arena *scratch, const struct build *build,
                               bool *keep)
{
    struct facts facts = build->package.facts;
    struct strings targets = facts_list(scratch, facts, "gfx");
    const char *torch = facts_get(facts, TORCH_LABEL);

    *keep = false;
    EACH_STRING(target, targets)
        add_view(gathering, scratch, "gfx", gfx_processor(scratch, target));
    add_view(gathering, scratch, ROCM_KEY, facts_get(facts, ROCM_KEY));
    add_view(gathering, scratch, "torch", dotted_text(scratch, dotted_minor(torch)));
    if (text_equal(build->package.name.project, TORCH_PROJECT)) {
        torch = stack_torch_of(scratch, &build->package);
        add_view(gathering, scratch, "torch", torch);
        add_view(gathering, scratch, "torch", dotted_text(scratch, dotted_minor(torch)));
    }
    add_view(gathering, scratch, "gpu", facts_say(facts, "without_gpu", "yes") ? "none" : NULL);
    return true;
}

bool export_views_in_use(struct op *op, struct strings *views)
{
    AUTO_TXN struct txn txn = {0};
    struct pairs uses;
    bool has_cpu_builds;

    if (!op_begin(op, &txn, TXN_READ) || !fact_rows_gpus_in_use(&txn, &uses, &has_cpu_builds))
        return false;
    strings_add(op->arena, views, "/simple/");
    if (has_cpu_builds)
        strings_add(op->arena, views, "/cpu/simple/");
    EACH(use, uses)
        if (!add_views_of(op, use->key, use->value, views))
            return false;

    EACH_ROW(view, REFERENCE_VIEWS)
        strings_add(op->arena, views,
                    text_format(op->arena, "/view=%s/simple/", pairs_get(*view, "view")));

    struct build_scan scan = {
        .limit = 1, .filter = add_views_of_build, .context = &(struct gathering){op->arena, views}};
    return build_rows_scan(&txn, &scan, &(struct builds){0});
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

bool export_subjects(struct op *op, struct export_subjects *subjects)
{
    AUTO_TXN struct txn txn = {0};
    struct bundles bundles;

    *subjects = (struct export_subjects){0};
    if (!op_begin(op, &txn, TXN_READ) || !project_rows_names(&txn, &subjects->projects)
        || !build_rows_listed_hashes(&txn, &subjects->builds) || !bundle_rows_all(&txn, &bundles))
        return false;
    EACH(bundle, bundles)
        PUSH_FORMAT(op->arena, subjects->bundles, "%lld", (long long)bundle->id);
    return true;
}
