#include "registry/solve/resolution_answer.h"

#include "registry/core/owner.h"
#include "registry/describe/describe.h"
#include "registry/describe/supply.h"
#include "registry/solve/notes.h"
#include "registry/solve/stack_solver.h"

/* Explains what a resolver passed over. */
struct advising {
    struct judge_context *ctx;
    struct stack_request request;
    struct resolution *plan;
    struct solver solver, on_any_driver;
    struct notes notes;
};

static void add_bound(struct arena *arena, struct strings *bounds, const char *specifier)
{
    if (*specifier && *specifier != '@')
        strings_add(arena, bounds, specifier);
}

/* What the user admits of it or, if it was not asked for, what its requirers do too. */
static const char *bounds_of(const struct advising *advising, const struct resolved_member *member)
{
    struct arena *arena = advising->solver.arena;
    const struct request_lines lists[] = {advising->request.lines, advising->request.constraints};
    struct marker_world world = stack_world_of(&advising->plan->view, "");
    const char *project = member->given->project;
    struct strings bounds = {0};

    EACH_OF(lines, lists)
        EACH(line, *lines)
            if (text_equal(line->requirement.project, project)
                && marker_holds(line->requirement.marker, world))
                add_bound(arena, &bounds, line->requirement.specifier);
    EACH(other, advising->plan->members)
        EACH(dependency, other->dependencies)
            if (!member->is_asked && text_equal(dependency->project, project))
                add_bound(arena, &bounds, dependency->specifier);
    return strings_join(arena, bounds, ",");
}

/* A driver's major says enough, unless the machine has that. */
static const char *need_of(const struct advising *advising, const struct cause *cause)
{
    struct arena *arena = advising->solver.arena;
    struct dotted needed = dotted_parse(cause->fit.needed_driver);

    if (!needed.count)
        return cause->fit.needed_cuda ? SAY(arena, "plan.driver-cuda", cause->fit.needed_cuda)
                                      : NULL;
    if (needed.part[0] == selectors_version(&advising->plan->view, "driver").part[0])
        return SAY(arena, "plan.driver", cause->fit.needed_driver);
    return SAY(arena, "plan.driver", PRINTED("%d", needed.part[0]));
}

static const char *objection_of(struct arena *arena, const struct build *newest,
                                const struct cause *cause)
{
    if (cause->unfit == newest)
        return cause->fit.objection;
    return SAY(arena, "plan.requires", resolution_title(arena, &cause->unfit->package),
               cause->fit.objection);
}

static bool refuse_extra(struct advising *advising, const struct resolved_member *member,
                         const char *extra, const struct build *newest, const struct cause *cause)
{
    struct arena *arena = advising->solver.arena;
    const char *project = member->given->project, *need = need_of(advising, cause), *other = NULL;
    const char *asked = text_format(arena, "%s[%s]", project, extra);
    struct problem problem = {"extra", project, .cure = NULL};

    if (need)
        problem.reason = SAY(arena, "plan.extra-needs", asked, need);
    else if (cause->reason)
        problem.reason =
            SAY(arena, "conflict.cannot-run", asked, objection_of(arena, newest, cause));
    else
        problem.reason = SAY(arena, "plan.extra-lost", resolution_title(arena, member->package),
                             extra, version_text(arena, &newest->package.name.version));
    EACH(line, advising->request.lines)
        if (!other && text_equal(line->requirement.project, project)
            && !notes_find_intent(advising->ctx, &advising->request, line, true, &other))
            return false;
    if (other && !text_starts(other, asked))
        problem.cure = SAY(arena, "plan.use", other);
    else if (!cause->reason)
        problem.cure = SAY(arena, "plan.use",
                           text_format(arena, "%s==%s", asked,
                                       version_text(arena, &newest->package.name.version)));
    PUSH(arena, advising->plan->problems, problem);
    return true;
}

/* A driver is blamed only where a newer one would help. */
static bool find_cause(struct advising *advising, const struct build *newest, const char *extras,
                       struct cause *cause)
{
    struct cause other = {0};

    if (!stack_cause_of(&advising->solver, newest, extras, cause)
        || (cause->fit.needed_cuda
            && !stack_cause_of(&advising->on_any_driver, newest, extras, &other)))
        return false;
    if (other.reason)
        *cause = other;
    return true;
}

/* An extra that the newest release lacks too is a slip, of which pip warns. */
static bool explain_older(struct advising *advising, const struct resolved_member *member)
{
    struct solver *solver = &advising->solver;
    struct arena *arena = solver->arena;
    const char *project = member->given->project,
               *extras = strings_join(arena, member->extras, ",");
    struct dependency wanted = {project, extras, .specifier = bounds_of(advising, member)};
    struct version own = version_public(&member->package->name.version);
    const struct build *newest;
    struct cause cause;

    if (!candidates_newest(solver, &wanted, &newest))
        return solver->ctx->op->err->kind == ERROR_NOT_FOUND;
    if (!newest)
        return true;

    struct version latest = version_public(&newest->package.name.version);
    if (version_compare(&latest, &own) <= 0)
        return true;
    if (!find_cause(advising, newest, extras, &cause))
        return false;
    if (!cause.reason)
        unknowns_add_build(solver->unknowns, newest, &solver->machine);
    EACH_STRING(extra, member->extras)
        if (member->is_asked && !stack_has_extra(member->package, extra)
            && stack_has_extra(&newest->package, extra))
            return refuse_extra(advising, member, extra, newest, &cause);
    if (!cause.reason)
        return true;

    const char *need = need_of(advising, &cause);
    PUSH(arena, advising->notes,
         {"older", project,
          .text = SAY(arena, "plan.older", resolution_title(arena, member->package),
                      version_text(arena, &latest),
                      need ? SAY(arena, "plan.newer-need", need)
                           : objection_of(arena, newest, &cause))});
    return true;
}

static bool may_be_older(const struct resolved_member *member)
{
    return member->build && !member->is_source && !member->given->is_elsewhere
           && member->fit.verdict != VERDICT_NO
           && (member->is_asked
               || (resolution_is_for_gpu(member)
                   && !project_notes_of(&member->package->name).supports_torch));
}

static bool advise(struct advising *advising)
{
    struct judge_context *ctx = advising->ctx;
    struct resolution *plan = advising->plan;
    const struct selectors *machine = &advising->request.machine.selectors;

    EACH(member, plan->members) {
        if (may_be_older(member) && !explain_older(advising, member))
            return false;
        if (member->is_source
            && !notes_add_source(ctx, machine, member->given->project, &advising->notes))
            return false;
    }
    EACH(line, advising->request.lines) {
        const struct resolved_member *member = resolution_member(plan, line->requirement.project);
        if (member
            && !notes_add_intent(ctx, &advising->request, line, member->package,
                                 member->fit.verdict, &advising->notes))
            return false;
    }
    EACH(problem, plan->problems)
        if (!notes_add_source(ctx, machine, problem->project, &advising->notes))
            return false;
    return !plan->brings_torch
           || notes_add_torch_source(ctx, machine, plan->torch, &advising->notes);
}

static bool find_notes(struct judge_context *ctx, const struct stack_request *request,
                       struct unknowns *unknowns, struct resolution *plan, struct notes *notes)
{
    struct arena *arena = ctx->op->arena;
    struct unknowns own = {.arena = arena};
    struct advising advising = {
        ctx, *request, plan,
        .solver = {ctx, arena, plan->view, .unknowns = &own, .candidates.arena = arena}};

    advising.request.unknowns = &own;
    if (plan->brings_torch && !stack_without_torch(ctx->op, &plan->view, &advising.solver.machine))
        return false;
    advising.on_any_driver = advising.solver;
    advising.on_any_driver.machine = (struct selectors){0};
    if (!selectors_add_query(
            arena, &advising.on_any_driver.machine,
            pairs_without(arena, advising.solver.machine.given, "driver driver_cuda"), ctx->op->err)
        || !advise(&advising))
        return false;
    *ctx->op->err = (struct error){0};
    notes_pass_on(&own, unknowns);
    *notes = advising.notes;
    return true;
}

/* pip's own index has no local versions, and none of what an upstream with a glob has. */
static bool is_only_here(struct upstreams all, const struct build *build)
{
    const struct upstream *upstream = build->upstream ? owner_named(all, build->upstream) : NULL;

    return !upstream || upstream->projects || owner_lists_all(upstream)
           || build->package.name.version.local;
}

/* No bundle is installed for a member from elsewhere. */
static struct strings missing_of(struct judge_context *ctx, const struct resolution *plan,
                                 const struct resolved_member *member)
{
    struct arena *arena = ctx->op->arena;
    struct judge_context bare = judge_context_within(ctx, ctx->txn);
    struct strings all =
        supply_for(arena, member->build ? ctx : &bare, member->package, member->given->project)
            .missing;
    struct strings missing = {0};

    EACH_STRING(library, all) {
        bool is_brought = false;
        EACH(other, plan->members)
            is_brought |= other != member && supply_is_from(other->given->project, library);
        if (!is_brought)
            PUSH(arena, missing, library);
    }
    return missing;
}

static bool describe_member(struct judge_context *ctx, const struct resolution *plan,
                            struct upstreams all, const struct resolved_member *member,
                            json_t *members)
{
    struct arena *arena = ctx->op->arena;
    const struct package *package = member->package;
    json_t *builds = NULL;

    if (member->build
        && !describe_builds(ctx, NULL, (struct builds){(struct build *)member->build, 1}, false,
                            &builds))
        return false;

    json_t *described = json_pack(
        "{ss ss sb sb ss sO? so sb sb sb sb so}", "name", package->name.project, "version",
        version_text(arena, &package->name.version), "asked", member->is_asked, "installed",
        member->given->is_installed, "extras", strings_join(arena, member->extras, ","), "build",
        json_array_get(builds, 0), "module", json_text(package_main_import(arena, package)),
        "needs_torch", torch_is_extension(package), "gpu", resolution_is_for_gpu(member),
        "only_here", member->build && is_only_here(all, member->build), "needs_file",
        member->needs_file, "missing", json_texts(missing_of(ctx, plan, member)));
    json_put(described, "requires_dist", json_texts(package->requires_dist));
    describe_fit(ctx->op, described, member->fit);
    json_array_append_new(members, described);
    return true;
}

static void add_totals(const struct resolution *plan, json_t *answer)
{
    json_int_t size = 0, unsized = 0;
    bool fits = !plan->problems.count;

    EACH(member, plan->members) {
        uint64_t own =
            member->build && member->build->size ? member->build->size : member->given->size;
        fits &= !member->needs_file;
        if (!member->given->is_installed) {
            size += (json_int_t)own;
            unsized += !own;
        }
    }
    json_put_bool(answer, "fits", fits);
    json_put(answer, "size", json_integer(size));
    json_put(answer, "unsized", json_integer(unsized));
}

bool resolution_answer(struct op *op, const struct resolution_request *request,
                       struct unknowns *unknowns, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct resolution plan;
    struct notes notes = {0};
    struct upstreams all;

    if (!judge_context_begin(&ctx, op, &txn, TXN_READ) || !judge_context_load_bundles(&ctx)
        || !upstream_rows_all(&txn, &all) || !resolution_judge(&ctx, request, unknowns, &plan)
        || !find_notes(&ctx, &request->wishes, unknowns, &plan, &notes))
        return false;
    *answer = json_make(op->arena, "{ss? s[] s[] so}", "torch", plan.torch, "members", "problems",
                        "notes", notes_describe(op, notes));
    add_totals(&plan, *answer);
    EACH(problem, plan.problems)
        json_push(json_object_get(*answer, "problems"), "{ss ss so so}", "kind", problem->kind,
                  "project", problem->project, "reason",
                  message_json(op->language, problem->reason), "cure",
                  message_json(op->language, problem->cure));
    EACH(member, plan.members)
        if (!describe_member(&ctx, &plan, all, member, json_object_get(*answer, "members")))
            return false;
    return true;
}
