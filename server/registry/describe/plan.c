#include "registry/describe/plan.h"

#include "compat/stack.h"
#include "pkg/gfx.h"
#include "registry/describe/supply.h"
#include "registry/index/requirements.h"
#include "registry/index/view.h"

const char *plan_version_pin(struct arena *arena, const struct package *package)
{
    return text_format(arena, "%s==%s", package->name.project,
                       version_text(arena, &package->name.version));
}

const char *plan_torch_pin(struct arena *arena, const struct package *package)
{
    const struct fact *label = facts_find(package->facts, TORCH_LABEL);
    const char *releases = facts_get(package->facts, "torch_releases");
    struct torch torch;

    if (text_equal(package->name.project, TORCH_PROJECT)
        || (label && message_is(label->source, "source.required")))
        return NULL;
    if (!label || !torch_parse(arena, label->value, &torch))
        return releases ? text_format(arena, "torch%s", releases) : NULL;
    if (torch.and_later)
        return text_format(arena, "torch>=%s", dotted_text(arena, torch.release));
    return text_format(arena, "torch==%s.*", dotted_text(arena, torch.release));
}

struct strings plan_requirements(struct arena *arena, const struct package *package)
{
    const char *pin = plan_torch_pin(arena, package);
    struct strings requirements = {0};

    if (pin)
        PUSH(arena, requirements, pin);
    PUSH_ALL(arena, requirements, package->requires_dist);
    return requirements;
}

/* Adds what that member needs besides its wheel. */
static bool add_files(struct judge_context *ctx, const struct build *build, struct plan *plan)
{
    struct arena *arena = plan->op->arena;
    const struct filename *name = &build->package.name;
    struct advisory_refs patched;
    struct entry entry;

    if (!judge_context_load_bundles(ctx) || !judge_context_enter(ctx, build, &entry)
        || !judge_context_patches(ctx, &entry, &patched))
        return false;

    struct bundles bundles = {0};
    if (ctx->bundles.count)
        bundles = supply_for(arena, ctx, &build->package, name->project).bundles;
    EACH(bundle, bundles)
        supply_add_bundle(arena, &plan->bundles, bundle);
    EACH(advisory, patched)
        PUSH(arena, plan->patches, {name, *advisory});
    plan->suits_installer &=
        offer_recommends(entry.offer.status) && filename_is_plain_wheel(name) && !build->stage;
    return true;
}

/* A fact that cannot be a selector only leaves the view wider. */
static void narrow(struct plan *plan, const char *key, const char *value)
{
    if (value)
        (void)!selectors_add(plan->op->arena, &plan->view, key, value, ERROR_IGNORED);
}

/* Through the view of its CUDA and labels, it gets requirements that were built alike. */
static bool choose_view(struct judge_context *ctx, const struct build *build, struct plan *plan)
{
    struct arena *arena = plan->op->arena;
    struct facts facts = build->package.facts;
    const char *stage = txn_visibility(ctx->txn).stage;
    struct entry entry;
    bool has_rest;

    narrow(plan, "stage", stage);
    narrow(plan, CUDA_KEY, facts_get(facts, CUDA_KEY));
    EACH(fact, facts)
        if (text_starts(fact->key, LABEL_PREFIX))
            narrow(plan, fact->key, fact->value);
    /* What an upstream's build requires must run on the machine too, as cuDNN must. */
    EACH(selector, ctx->machine.given)
        if (build->upstream && text_is_one_of(selector->key, "gpu cc gfx driver driver_cuda"))
            narrow(plan, selector->key, selector->value);
    if (!judge_context_judge(ctx, arena, &plan->view, build, &entry)
        || !requirements_in_view(ctx, arena, &plan->view, plan_requirements(arena, &build->package),
                                 &has_rest))
        return false;
    plan->by_url |= !view_admits(&entry) || (build->stage && !text_equal(build->stage, stage));
    /* What the build of an sdist requires is not known. */
    if (!has_rest || (plan->by_url && build->package.name.kind != FILE_WHEEL))
        plan->index = PLAN_GUARDED;
    return true;
}

/* A static site has no installer, so its index is the only one where it has a required name. */
static bool choose_static_index(struct txn *txn, const struct build *build, struct plan *plan)
{
    bool are_free;

    if (!requirements_are_free(txn, plan_requirements(txn->arena, &build->package), &are_free))
        return false;
    plan->index = are_free ? PLAN_OWN : PLAN_VIEW;
    return true;
}

/* pip prefers a wheel to the sdist of its version. */
static bool keep_if_twin(void *context, UNUSED struct arena *scratch, const struct build *other,
                         bool *keep)
{
    const struct build *build = context;

    *keep = other->id != build->id
            && (other->package.name.kind == FILE_WHEEL || build->package.name.kind != FILE_WHEEL
                || !text_equal(other->version_key, build->version_key));
    return true;
}

/* Without its kernels it runs on no GPU, so for an unknown machine it gets all. */
static const char *device_extras(struct arena *arena, const struct package *package,
                                 struct strings gpus)
{
    if (!facts_get(package->facts, "gfx.extras"))
        return NULL;
    if (!gpus.count)
        gpus = facts_list(arena, package->facts, "gfx");
    return gfx_add_extras(arena, "", package->requires_dist, gpus);
}

bool plan_for_build(struct judge_context *ctx, const struct build *build, bool files_only,
                    struct plan *plan)
{
    const struct package *package = &build->package;
    const char *pin = plan_torch_pin(ctx->op->arena, package);
    /* The key of 1.0 begins that of 1.0+local, which "==1.0" matches too. */
    struct build_scan scan = {package->name.project, build->version_key, 1, keep_if_twin,
                              (void *)build};
    struct builds twins = {0};
    /* A GPU build's twin may have come from anywhere. */
    bool is_for_gpu = stack_is_chosen_for(package);

    if (!is_for_gpu && !build_rows_scan(ctx->txn, &scan, &twins))
        return false;
    *plan = (struct plan){
        .op = ctx->op,
        .system = platform_tags_system(package->name.platform),
        .by_url = files_only || is_for_gpu || twins.count || package->name.variant,
        .replaces = filename_is_plain_wheel(&package->name) && (is_for_gpu || twins.count),
        .is_variant = package->name.variant,
        /* What an sdist or an unread file requires is not known. */
        .has_requirements = pin || package->requires_dist.count || package->name.kind != FILE_WHEEL
                            || !build_is_inspected(build),
        .suits_installer = !files_only};
    PUSH(ctx->op->arena, plan->members,
         {.build = build, .extras = device_extras(ctx->op->arena, package, ctx->machine.gfx)});
    if (pin)
        PUSH(ctx->op->arena, plan->others, pin);
    if (!add_files(ctx, build, plan))
        return false;
    if (files_only)
        return choose_static_index(ctx->txn, build, plan);
    return choose_view(ctx, build, plan);
}

bool plan_for_stack(struct judge_context *ctx, struct plan *plan)
{
    plan->op = ctx->op;
    plan->system = stack_platform_of(&plan->view).system;
    plan->is_stack = plan->has_requirements = plan->suits_installer = true;
    plan->replaces = plan->members.count;
    /* Where the Python or the system is not known, pip picks the file from the view. */
    plan->by_url = plan->index == PLAN_GUARDED
                   || (plan->system != SYSTEM_ANY && plan->view.python.version.count);
    EACH(member, plan->members) {
        if (plan->by_url && plan->system == SYSTEM_ANY)
            plan->system = platform_tags_system(member->build->package.name.platform);
        if (!add_files(ctx, member->build, plan))
            return false;
    }
    return true;
}
