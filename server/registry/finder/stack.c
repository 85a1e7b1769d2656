#include "registry/finder/stack.h"

#include "compat/project_notes.h"
#include "pkg/marker.h"
#include "registry/describe/describe.h"
#include "registry/describe/set_steps.h"
#include "registry/describe/steps.h"
#include "registry/finder/match.h"
#include "registry/finder/stack_conflict.h"
#include "registry/index/exact_view.h"

enum { FIRST_DEPTH = 500 };

struct request {
    struct snapshot snapshot;
    struct machine machine;
    struct selectors selectors; /* without a torch that is to go */
    struct wishes wishes;
    struct stack_effort effort;
    bool changes_torch;
};

static bool read_parameters(struct op *op, struct pairs parameters, struct request *request)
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

/* Those that a build can be chosen for. The others are left to pip, which knows their markers
 * better. */
static struct wishes open_wishes(struct arena *arena, const struct request *request)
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

static bool add_member(struct snapshot *snapshot, const struct stack_set *set,
                       const struct stack_slot *slot, json_t *builds)
{
    struct arena *arena = snapshot->op->arena;
    const struct build *build = slot->chosen->build;
    struct entry entry;
    json_t *whole;

    if (!describe_build(snapshot, NULL, build, &whole)
        || !snapshot_judge(snapshot, arena, &set->view, build, &entry))
        return false;
    if (set->doubts_torch && slot->chosen->is_extension) {
        entry.fit.verdict = VERDICT_UNKNOWN;
        PUSH(arena, entry.fit.reasons, SAID("reason.no-torch-known"));
    }

    json_t *member = json_pack(
        "{ss sO ss sb sb ss?}", "requirement", requirement_of(arena, set, slot), "build", whole,
        "extras", slot->extras, "asked", slot->text != NULL, "needs_torch",
        stack_slot_needs_torch(slot), "module", package_main_import(arena, &build->package));
    json_put(member, "unread",
             json_boolean(!build_is_inspected(build)
                          && !project_notes_of(&build->package.name).supports_torch));
    describe_fit(snapshot->op, member, entry.fit);
    json_array_append_new(builds, member);
    return true;
}

static bool has_member(const struct stack_set *set, const char *project)
{
    EACH(slot, set->slots)
        if (text_equal(slot->project, project))
            return true;
    return false;
}

static struct strings others_of(struct arena *arena, const struct request *request,
                                const struct stack_set *set)
{
    struct strings others = {0};

    if (set->torch_pin)
        PUSH(arena, others, set->torch_pin);
    EACH(slot, set->slots)
        if (set->doubts_torch && steps_torch_pin(arena, &slot->chosen->build->package))
            strings_add(arena, &others, steps_torch_pin(arena, &slot->chosen->build->package));
    EACH(wish, request->wishes)
        if (wish->is_url || !has_member(set, wish->requirement.project))
            strings_add(arena, &others, wish->text);
    return others;
}

/* Can pip get the rest through the view? It has no need to look for the torch that stays. */
static bool view_supplies_rest(struct request *request, const struct stack_set *set,
                               struct strings others, bool *supplies)
{
    struct arena *arena = request->snapshot.op->arena;
    struct strings rest = {0}, wanted = {0};
    struct requirement requirement;

    EACH_STRING(other, others)
        PUSH(arena, rest, other);
    EACH(slot, set->slots)
        EACH(need, slot->chosen->part.needs)
            PUSH(arena, rest, text_format(arena, "%s%s", need->project, need->specifier));
    EACH_STRING(line, rest)
        if (requirement_parse(arena, line, &requirement) && !has_member(set, requirement.project)
            && !(request->selectors.torch.release.count
                 && text_equal(requirement.project, TORCH_PROJECT)))
            PUSH(arena, wanted, line);
    return exact_view_supplies(&request->snapshot, arena, &set->view, wanted, supplies);
}

/* A set is mostly made of each project's best builds, so all are read only where those give none.
 */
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

/* Where the rest comes from the user's own index, the answer names all that comes from here. */
static bool take_in_hosted(struct stack_effort *effort, struct wishes wishes, struct stack_set *set)
{
    struct stack_set whole;

    effort->shelves.follows_all = true;
    effort->shelves.builds = effort->steps = 0;
    if (!search_best_first(effort, wishes, &whole))
        return false;
    *set = whole.is_found ? whole : *set;
    return true;
}

static bool describe_set(struct request *request, struct wishes wishes, struct stack_set *set,
                         json_t *answer)
{
    struct op *op = request->snapshot.op;
    struct set_steps plan = {.view = &set->view};
    json_t *install;

    if (!view_supplies_rest(request, set, others_of(op->arena, request, set), &plan.view_has_rest)
        || (!plan.view_has_rest && !take_in_hosted(&request->effort, wishes, set)))
        return false;
    plan.others = others_of(op->arena, request, set);
    EACH(slot, set->slots) {
        PUSH(op->arena, plan.members, {slot->chosen->build, slot->extras});
        if (!add_member(&request->snapshot, set, slot, json_object_get(answer, "builds")))
            return false;
    }
    if (!set_steps_describe(&request->snapshot, &plan, &install))
        return false;
    json_put(answer, "torch", json_text(set->torch));
    json_put(answer, "index_url", json_text(steps_index_url(op->arena, &op->base, &set->view)));
    json_put(answer, "others", json_texts(plan.others));
    json_put(answer, "dependencies_in_view", json_boolean(plan.view_has_rest));
    json_put(answer, "install", json_incref(install));
    return true;
}

static bool describe_conflict(struct stack_effort *effort, struct wishes wishes, json_t *answer)
{
    const char *language = effort->shelves.snapshot->op->language;
    struct stack_conflict conflict;

    if (!stack_conflict_find(effort, wishes, &conflict))
        return false;
    json_put(answer, "conflicts",
             json_pack("[{so so}]", "requirements", json_texts(conflict.requirements), "reason",
                       message_json(language, conflict.reason)));
    json_put(answer, "suggestions", messages_json(language, conflict.suggestions));
    return true;
}

bool stack_text(struct op *op, const char *text, struct pairs parameters, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct request request = {0};
    const struct selectors *machine = &request.machine.selectors;
    struct stack_set set;

    if (!read_parameters(op, parameters, &request)
        || !machine_text_read(op->arena, text, &request.machine, op->err))
        return false;

    struct wishes wishes = open_wishes(op->arena, &request);
    request.selectors = *machine;
    if (((request.changes_torch || names_other_torch(wishes, &machine->torch))
         && !stack_without_torch(op, machine, &request.selectors))
        || !snapshot_take_stage(op, machine)
        || !snapshot_begin(&request.snapshot, op, &txn, TXN_READ))
        return false;
    *answer = op_answer(
        op, json_keep(op->arena,
                      json_pack("{so so ss? sb s[] s[] sn sb sn s[] s[]}", "machine",
                                match_describe_machine(op->arena, &request.machine), "questions",
                                messages_json(op->language, request.machine.questions), "torch",
                                selectors_get(&request.selectors, "torch"), "keeps_torch",
                                request.selectors.torch.release.count > 0, "builds", "others",
                                "index_url", "dependencies_in_view", false, "install", "conflicts",
                                "suggestions")));
    if (request.machine.questions.count)
        return true;

    request.effort.shelves = stack_shelves_for(&request.snapshot, &request.selectors);
    request.effort.shelves.depth = FIRST_DEPTH;
    return search_best_first(&request.effort, wishes, &set) && check_hosted(&request.effort, wishes)
           && (set.is_found ? describe_set(&request, wishes, &set, *answer)
                            : describe_conflict(&request.effort, wishes, *answer));
}

bool stack_narrow_view(struct snapshot *snapshot, const char *requirement, struct selectors *view,
                       const char **pin)
{
    struct op *op = snapshot->op;
    struct stack_effort effort = {.shelves = stack_shelves_for(snapshot, view)};
    struct wishes wishes = {0};
    struct stack_set set;

    *pin = NULL;
    if (!wishes_read(op->arena, requirement, &wishes, op->err)
        || !stack_search(&effort, wishes, &set))
        return op->err->kind == ERROR_INVALID; /* too many builds; the view stays as it is */
    if (set.is_found && set.torch) {
        *view = set.view;
        *pin = set.torch_pin;
    }
    EACH(slot, set.slots)
        if (text_equal(slot->project, TORCH_PROJECT))
            *pin = steps_wanted(op, slot->chosen->build, true);
    return true;
}
