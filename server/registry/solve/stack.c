#include "registry/solve/stack.h"

#include "compat/cuda_wheels.h"
#include "registry/solve/stack_solver.h"

enum { FIRST_DEPTH = 500 };

static bool read_flag(struct op *op, struct pairs parameters, const char *key, bool *flag)
{
    const char *value = pairs_get(parameters, key);

    *flag = text_equal(value, "true");
    return !value || text_is_one_of(value, "true false")
           || FAIL(op->err, ERROR_INVALID, "%s must be true or false", key);
}

bool stack_request_read(struct op *op, const char *text, struct pairs parameters,
                        struct stack_request *request)
{
    struct pairs stray = pairs_without(op->arena, parameters, "require change_torch inspect");

    *request = (struct stack_request){0};
    if (stray.count)
        return FAIL(op->err, ERROR_INVALID,
                    "unknown parameter '%.80s'; selectors go in the body, one KEY=VALUE a line",
                    stray.items[0].key);
    if (!read_flag(op, parameters, "change_torch", &request->changes_torch)
        || !read_flag(op, parameters, "inspect", &request->inspects))
        return false;
    EACH(parameter, parameters)
        if (text_equal(parameter->key, "require")
            && !request_lines_read(op->arena, parameter->value, &request->lines, op->err))
            return false;
    EACH_STRING(line, request->lines.passed_over)
        op_warn(op, "%s", SAY(op->arena, "warning.passed-over", line));
    if (!request->lines.count)
        return FAIL_SAYING(op->err, ERROR_INVALID, "refusal.no-requirement");
    return machine_text_read(op->arena, text, &request->machine, op->err)
           && judge_context_take_stage(op, &request->machine.selectors);
}

/* Those that a build can be chosen for. The others are left to pip, which knows their markers
 * better. */
static struct request_lines open_lines(struct arena *arena, const struct stack_request *request)
{
    struct marker_world world = stack_world_of(&request->machine.selectors, "");
    struct request_lines open = {0};

    EACH(line, request->lines)
        if (!line->is_url && marker_holds(line->requirement.marker, world))
            PUSH(arena, open, *line);
    return open;
}

static bool names_other_torch(struct request_lines lines, const struct torch *torch)
{
    EACH(line, lines) {
        bool is_coarse = torch->release.count < 3 && !torch->is_prerelease;
        if (text_equal(line->requirement.project, TORCH_PROJECT) && torch->release.count
            && !(is_coarse ? specifier_admits_series(&line->versions, torch->release)
                           : specifier_admits(&line->versions, &torch->version)))
            return true;
    }
    return false;
}

static bool check_hosted(struct solver *solver)
{
    struct candidates *candidates;
    struct project project = {0};
    struct outlook outlook;

    EACH(line, solver->lines) {
        const char *name = line->requirement.project;
        struct dependency wanted = request_line_dependency(line);
        if (!candidates_get(solver, name, true, &candidates)
            || (!candidates->is_hosted && !project_rows_find(solver->ctx->txn, name, &project)))
            return false;
        if (candidates->is_hosted || project.fallback)
            return true;
        if (!candidates_outlook(solver, &wanted, true, &outlook))
            return false;
        if (outlook.is_source)
            return true;
    }
    return !solver->lines.count
           || offer_fail_unknown(solver->ctx->op->err, solver->lines.items->requirement.project);
}

/* Any member may use the CUDA that the extras of another bring. */
static bool judge_member(struct solver *solver, const struct solution *found,
                         const struct stack_member *member, struct entry *entry)
{
    const struct package *package = &member->build->package;
    struct build build = *member->build;
    bool has_cuda = false;

    if (cuda_wheels_matter(&found->view)) {
        EACH(other, found->members)
            has_cuda |= cuda_wheels_are_brought(&other->build->package, other->extras, package);
        build.package = cuda_wheels_apply(solver->arena, package, member->extras, has_cuda, false);
    }
    return judge_context_judge(solver->ctx, solver->arena, &found->view, &build, entry);
}

/* Whoever asks for NVIDIA's wheels by name, as a frozen list does, does not use the system's. */
static bool drop_toolkit(struct op *op, struct solver *solver)
{
    struct pairs rest = pairs_without(op->arena, solver->machine.given, "toolkit");

    EACH(line, solver->lines) {
        if (!cuda_wheels_are_toolkit(line->requirement.project))
            continue;
        solver->machine = (struct selectors){0};
        return selectors_add_query(op->arena, &solver->machine, rest, op->err);
    }
    return true;
}

/* A stack is mostly made of each project's best builds, so all are read only where those give none.
 * Without one, `*solution` stays as it is. */
static bool find_stack(struct solver *solver, struct solution *solution)
{
    struct solution found;
    struct entry entry;

    solver->builds = solver->steps = 0;
    if (!solver_search(solver, solver->lines, &found))
        return false;
    if (!found.is_found && solver->is_cut) {
        solver->candidates = (struct map){.arena = solver->arena};
        solver->outlooks = solver->candidates;
        solver->depth = solver->builds = solver->steps = 0;
        solver->is_cut = false;
        if (!solver_search(solver, solver->lines, &found))
            return false;
    }
    EACH(member, found.members) {
        if (!judge_member(solver, &found, member, &entry))
            return false;
        member->fit = entry.fit;
        if (found.doubts_torch && torch_is_extension(&member->build->package)) {
            member->fit.verdict = VERDICT_UNKNOWN;
            PUSH(solver->arena, member->fit.reasons, SAID("reason.no-torch-known"));
        }
    }
    found.keeps_torch = solution->keeps_torch;
    found.solver = solver;
    if (found.is_found)
        *solution = found;
    return true;
}

bool stack_solve(struct judge_context *ctx, const struct stack_request *request,
                 struct solution *solution)
{
    struct op *op = ctx->op;
    const struct selectors *machine = &request->machine.selectors;
    struct solver *solver = ARENA_MAKE(
        op->arena, struct solver, ctx, op->arena, *machine, open_lines(op->arena, request),
        request->as_pip, request->unknowns, .candidates.arena = op->arena, .depth = FIRST_DEPTH);

    bool drops_torch = request->changes_torch || names_other_torch(solver->lines, &machine->torch);
    if (drops_torch && !request->as_pip && !stack_without_torch(op, machine, &solver->machine))
        return false;
    if (!request->as_pip && !drop_toolkit(op, solver))
        return false;
    *solution = (struct solution){.torch = selectors_get(&solver->machine, "torch"),
                                  .keeps_torch = solver->machine.torch.release.count > 0};
    if (request->machine.questions.count)
        return true;
    if (!find_stack(solver, solution))
        return false;
    if (request->skips_explanation)
        return true;
    return check_hosted(solver)
           && (solution->is_found || stack_conflict_find(solver, &solution->conflict));
}

bool stack_widen(struct solution *solution)
{
    solution->solver->follows_all = true;
    return find_stack(solution->solver, solution);
}
