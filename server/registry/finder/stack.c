#include "registry/finder/stack.h"

#include "pkg/marker.h"
#include "registry/finder/stack_conflict.h"

enum { FIRST_DEPTH = 500 };

struct solver {
    struct selectors machine;
    struct wishes wishes;
    struct stack_effort effort;
};

static bool read_parameters(struct op *op, struct pairs parameters, struct stack_request *request)
{
    const char *change = pairs_get(parameters, "change_torch");
    struct pairs stray = pairs_without(op->arena, parameters, "require change_torch");

    if (stray.count)
        return FAIL(op->err, ERROR_INVALID,
                    "unknown parameter '%.80s'; selectors go in the body, one KEY=VALUE a line",
                    stray.items[0].key);
    if (change && !text_is_one_of(change, "true false"))
        return FAIL(op->err, ERROR_INVALID, "change_torch must be true or false");
    request->changes_torch = text_equal(change, "true");
    EACH(parameter, parameters)
        if (text_equal(parameter->key, "require")
            && !wishes_read(op->arena, parameter->value, &request->wishes, op->err))
            return false;
    EACH_STRING(line, request->wishes.passed_over)
        op_warn(op, SAY(op->arena, "warning.passed-over", line));
    return request->wishes.count || FAIL_SAYING(op->err, ERROR_INVALID, "refusal.no-requirement");
}

bool stack_request_read(struct op *op, const char *text, struct pairs parameters,
                        struct stack_request *request)
{
    *request = (struct stack_request){0};
    return read_parameters(op, parameters, request)
           && machine_text_read(op->arena, text, &request->machine, op->err)
           && snapshot_take_stage(op, &request->machine.selectors);
}

static struct wishes open_wishes(struct arena *arena, const struct stack_request *request)
{
    const struct selectors *machine = &request->machine.selectors;
    struct marker_world world = {stack_platform_of(machine), machine->python.version, ""};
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

static bool check_hosted(struct stack_effort *effort, struct wishes wishes)
{
    struct stack_shelf *shelf;
    struct project project;

    EACH(wish, wishes) {
        if (!stack_shelves_get(&effort->shelves, wish->requirement.project, true, &shelf)
            || !project_rows_find(effort->shelves.snapshot->txn, wish->requirement.project,
                                  &project))
            return false;
        if (shelf->is_hosted || project.fallback)
            return true;
    }
    return !wishes.count
           || offer_fail_unknown(effort->shelves.snapshot->op->err,
                                 wishes.items->requirement.project);
}

static const char *requirement_of(struct arena *arena, const struct stack_set *set,
                                  const struct stack_slot *slot)
{
    if (slot->parent == STACK_ASKED)
        return slot->text ? slot->text : slot->project;
    EACH(need, set->slots.items[slot->parent].chosen->part.needs)
        if (text_equal(need->project, slot->project))
            return text_format(arena, "%s%s", need->project, need->specifier);
    return slot->project;
}

static bool search_best_first(struct stack_effort *effort, struct wishes wishes,
                              struct stack_set *set)
{
    if (!stack_search(effort, wishes, set))
        return false;
    if (set->is_found || !effort->shelves.is_cut)
        return true;
    stack_shelves_uncut(&effort->shelves);
    effort->steps = 0;
    return stack_search(effort, wishes, set);
}

static bool fill(struct snapshot *snapshot, const struct stack_set *set, struct solution *solution)
{
    struct arena *arena = snapshot->op->arena;
    struct entry entry;

    *solution = (struct solution){true,
                                  .view = set->view,
                                  .torch = set->torch,
                                  .torch_pin = set->torch_pin,
                                  .keeps_torch = solution->keeps_torch,
                                  .doubts_torch = set->doubts_torch,
                                  .solver = solution->solver};
    EACH(slot, set->slots) {
        if (!snapshot_judge(snapshot, arena, &set->view, slot->chosen->build, &entry))
            return false;
        if (set->doubts_torch && slot->chosen->is_extension) {
            entry.fit.verdict = VERDICT_UNKNOWN;
            PUSH(arena, entry.fit.reasons, SAID("reason.no-torch-known"));
        }
        PUSH(arena, solution->members,
             {slot->chosen->build, slot->project, requirement_of(arena, set, slot), slot->extras,
              slot->text != NULL, stack_slot_needs_torch(slot), entry.fit,
              slot->chosen->part.needs});
    }
    return true;
}

bool stack_solve(struct snapshot *snapshot, const struct stack_request *request,
                 struct solution *solution)
{
    struct op *op = snapshot->op;
    const struct selectors *machine = &request->machine.selectors;
    struct solver *solver = ARENA_NEW(op->arena, struct solver);
    struct stack_set set;

    *solver = (struct solver){*machine, .wishes = open_wishes(op->arena, request)};
    if ((request->changes_torch || names_other_torch(solver->wishes, &machine->torch))
        && !stack_without_torch(op, machine, &solver->machine))
        return false;
    *solution = (struct solution){.torch = selectors_get(&solver->machine, "torch"),
                                  .keeps_torch = solver->machine.torch.release.count > 0,
                                  .solver = solver};
    if (request->machine.questions.count)
        return true;
    solver->effort.shelves = stack_shelves_for(snapshot, &solver->machine);
    solver->effort.shelves.depth = FIRST_DEPTH;
    if (!search_best_first(&solver->effort, solver->wishes, &set)
        || (!request->skips_explanation && !check_hosted(&solver->effort, solver->wishes)))
        return false;
    if (set.is_found)
        return fill(snapshot, &set, solution);
    return request->skips_explanation
           || stack_conflict_find(&solver->effort, solver->wishes, &solution->conflict);
}

bool stack_widen(struct solution *solution)
{
    struct stack_effort *effort = &solution->solver->effort;
    struct stack_set whole;

    effort->shelves.follows_all = true;
    effort->shelves.builds = effort->steps = 0;
    return search_best_first(effort, solution->solver->wishes, &whole)
           && (!whole.is_found || fill(effort->shelves.snapshot, &whole, solution));
}

const struct stack_member *solution_member(const struct solution *solution, const char *project)
{
    EACH(member, solution->members)
        if (text_equal(member->project, project))
            return member;
    return NULL;
}
