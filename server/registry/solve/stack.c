#include "registry/finder/stack.h"

#include "registry/finder/stack_solver.h"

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
            && !wishes_read(op->arena, parameter->value, &request->wishes, op->err))
            return false;
    EACH_STRING(line, request->wishes.passed_over)
        op_warn(op, SAY(op->arena, "warning.passed-over", line));
    if (!request->wishes.count)
        return FAIL_SAYING(op->err, ERROR_INVALID, "refusal.no-requirement");
    return machine_text_read(op->arena, text, &request->machine, op->err)
           && snapshot_take_stage(op, &request->machine.selectors);
}

/* Those that a build can be chosen for. The others are left to pip, which knows their markers
 * better. */
static struct wishes open_wishes(struct arena *arena, const struct stack_request *request)
{
    struct marker_world world = stack_world_of(&request->machine.selectors, "");
    struct wishes open = {0};

    EACH(wish, request->wishes)
        if (!wish->is_url && marker_holds(wish->requirement.marker, world))
            PUSH(arena, open, *wish);
    return open;
}

static bool names_other_torch(struct wishes wishes, const struct torch *torch)
{
    EACH(wish, wishes) {
        bool is_coarse = torch->release.count < 3 && !torch->is_prerelease;
        if (text_equal(wish->requirement.project, TORCH_PROJECT) && torch->release.count
            && !(is_coarse ? specifier_admits_release(&wish->versions, torch->release,
                                                      TORCH_HIGHEST_PATCH)
                           : specifier_admits(&wish->versions, &torch->version)))
            return true;
    }
    return false;
}

static bool check_hosted(struct solver *solver)
{
    struct candidates *candidates;
    struct project project = {0};

    EACH(wish, solver->wishes) {
        const char *name = wish->requirement.project;
        if (!candidates_get(solver, name, true, &candidates)
            || (!candidates->is_hosted
                && !project_rows_find(solver->snapshot->txn, name, &project)))
            return false;
        if (candidates->is_hosted || project.fallback)
            return true;
    }
    return !solver->wishes.count
           || offer_fail_unknown(solver->snapshot->op->err,
                                 solver->wishes.items->requirement.project);
}

/* A stack is mostly made of each project's best builds, so all are read only where those give none.
 * Without one, `*solution` stays as it is. */
static bool find_stack(struct solver *solver, struct solution *solution)
{
    struct solution found;
    struct entry entry;

    solver->builds = solver->steps = 0;
    if (!solver_search(solver, solver->wishes, &found))
        return false;
    if (!found.is_found && solver->is_cut) {
        solver->candidates = (struct map){.arena = solver->arena};
        solver->depth = solver->builds = solver->steps = 0;
        solver->is_cut = false;
        if (!solver_search(solver, solver->wishes, &found))
            return false;
    }
    EACH(member, found.members) {
        if (!snapshot_judge(solver->snapshot, solver->arena, &found.view, member->build, &entry))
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

bool stack_solve(struct snapshot *snapshot, const struct stack_request *request,
                 struct solution *solution)
{
    struct op *op = snapshot->op;
    const struct selectors *machine = &request->machine.selectors;
    struct solver *solver = ARENA_NEW(op->arena, struct solver);

    *solver = (struct solver){snapshot,
                              op->arena,
                              *machine,
                              open_wishes(op->arena, request),
                              request->as_pip,
                              .candidates.arena = op->arena,
                              .depth = FIRST_DEPTH};
    bool drops_torch = request->changes_torch || names_other_torch(solver->wishes, &machine->torch);
    if (drops_torch && !request->as_pip && !stack_without_torch(op, machine, &solver->machine))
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
