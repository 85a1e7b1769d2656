#include "compat/project_notes.h"
#include "registry/solve/stack_solver.h"

struct torch_search {
    struct solver *solver;
    struct slots asked; /* without torch */
    struct slot torch;  /* its text is NULL unless it is asked for */
    size_t torch_place; /* among those that are */
    struct slot *room;  /* for a round's slots */
    struct solution *best;
    struct slots best_slots;
};

static const char *join_lists(struct arena *arena, const char *one, const char *other)
{
    struct strings items = text_split(arena, one, ", "), more = text_split(arena, other, ", ");

    EACH_STRING(item, more)
        strings_add(arena, &items, item);
    return strings_join(arena, items, ",");
}

/* Ahead of what supports it, since the newest triton may go only with a torch too old to pin it. */
static size_t place_for_torch(struct slots asked)
{
    for (size_t i = 0; i < asked.count; i++)
        if (project_notes_of(&(struct filename){.project = asked.items[i].wanted.project})
                .supports_torch)
            return i;
    return asked.count;
}

static bool add_line(struct torch_search *search, const struct request_line *line)
{
    struct solver *solver = search->solver;
    struct dependency wanted = request_line_dependency(line);
    struct slot *slot = text_equal(wanted.project, TORCH_PROJECT) ? &search->torch : NULL;
    struct candidates *candidates;

    if (slot && !slot->text)
        search->torch_place = place_for_torch(search->asked);
    EACH(known, search->asked)
        if (text_equal(known->wanted.project, wanted.project))
            slot = known;
    /* Requirements on one project add up. */
    if (slot) {
        slot->text = slot->text ? slot->text : line->text;
        slot->wanted.extras = join_lists(solver->arena, slot->wanted.extras, wanted.extras);
        slot->wanted.specifier =
            join_lists(solver->arena, slot->wanted.specifier, wanted.specifier);
        slot->wanted.versions =
            specifier_join(solver->arena, slot->wanted.versions, wanted.versions);
        return candidates_invite(solver, &slot->wanted);
    }
    if (!candidates_get(solver, wanted.project, true, &candidates)
        || !candidates_invite(solver, &wanted))
        return false;
    if (candidates->is_hosted)
        PUSH(solver->arena, search->asked,
             {wanted, line->text, *candidates, NO_SLOT, .base = NO_SLOT});
    return search->asked.count < solver_room(solver)
           || FAIL_SAYING(solver->ctx->op->err, ERROR_INVALID, "refusal.many-requirements",
                          PRINTED("%zu", solver_room(solver) - 1));
}

/* It takes all the requirements on a project to tell which release pip would take. */
static bool drop_sources(struct torch_search *search)
{
    size_t kept = 0, torch_place = search->torch_place;
    struct outlook outlook;

    for (size_t i = 0; i < search->asked.count; i++) {
        struct slot *slot = &search->asked.items[i];
        if (!candidates_outlook(search->solver, &slot->wanted, true, &outlook))
            return false;
        slot_begin(search->solver, slot, outlook);
        if (outlook.joins)
            search->asked.items[kept++] = *slot;
        else if (i < torch_place)
            search->torch_place--;
    }
    search->asked.count = kept;
    return true;
}

/* Of torch and what was asked for. */
struct score {
    struct flaws worst, sum;
    const char *releases[REQUEST_LINES_MAX + 2]; /* in the order of asking */
};

static void find_score(struct slots slots, struct score *score)
{
    size_t count = 0;

    score->worst = score->sum = (struct flaws){0};
    EACH(slot, slots) {
        struct flaws own = slot->flaws, sum = score->sum;
        if (slot->parent != NO_SLOT)
            break;
        if (flaws_compare(own, score->worst) > 0)
            score->worst = own;
        score->sum = (struct flaws){sum.is_yanked + own.is_yanked,
                                    sum.is_sdist + own.is_sdist,
                                    sum.leaves_gpu_idle + own.leaves_gpu_idle,
                                    sum.is_prerelease + own.is_prerelease,
                                    sum.rank + own.rank,
                                    .kernels = sum.kernels + own.kernels};
        if (slot->text)
            score->releases[count++] = slot->chosen->release;
    }
    score->releases[count] = NULL;
}

/* Prefers the better worst member, then fewer flaws in all, then newer releases. Torches are tried
 * newest first, so of two equals the earlier stays. */
static bool is_better(const struct torch_search *search, struct slots slots)
{
    struct score one, best;

    if (!search->best->is_found)
        return true;
    find_score(slots, &one);
    find_score(search->best_slots, &best);

    int order = flaws_compare(one.worst, best.worst);
    if (!order)
        order = flaws_compare(one.sum, best.sum);
    for (size_t i = 0; !order && one.releases[i] && best.releases[i]; i++)
        order = strcmp(best.releases[i], one.releases[i]);
    return order < 0;
}

static bool needs_torch(const struct torch_search *search, struct slots slots)
{
    EACH(slot, slots)
        if (slot_needs_torch(slot))
            return true;
    return search->torch.text;
}

static bool suits_placed(struct solver *solver, const char *torch)
{
    EACH(package, solver->placed) {
        AUTO_ARENA struct arena scratch = {0};
        struct selectors view = {0};
        if (!torch_is_extension(package)
            || !selectors_add(&scratch, &view, "torch", torch, ERROR_IGNORED))
            continue;

        struct fit fit =
            fit_judge(&scratch, &view, package, (struct siblings){.torches = solver->ctx->torches});
        if (fit.verdict != VERDICT_NO)
            continue;
        if (!solver->objection)
            solver->objection =
                SAY(solver->arena, "conflict.cannot-run", package->name.text, fit.objection);
        return false;
    }
    return true;
}

/* `trial` has what a stack of this round would say of torch. Torch has a slot if it has any
 * `torches`, which may be NULL. */
static bool try_round(struct torch_search *search, enum torch_mode mode, struct solution trial,
                      const struct candidates *torches)
{
    struct solver *solver = search->solver;
    struct round round = {solver, &trial.view, mode, .slots.items = search->room};
    bool is_possible;

    if (mode == TORCH_NAMED && !suits_placed(solver, trial.torch))
        return true;
    if (torches && mode == TORCH_NAMED)
        round.torch = torches->items->build;
    for (size_t i = 0; i <= search->asked.count; i++) {
        if (torches && i == search->torch_place) {
            search->torch.candidates = *torches;
            search->room[round.slots.count++] = search->torch;
        }
        if (i < search->asked.count)
            search->room[round.slots.count++] = search->asked.items[i];
    }
    if (!round_hope(&round, &is_possible))
        return false;
    if (!is_possible || !is_better(search, round.slots))
        return true;
    if (!round_solve(&round, &trial.is_found))
        return false;
    if (!trial.is_found || !is_better(search, round.slots))
        return true;
    if (!needs_torch(search, round.slots)) {
        if ((mode == TORCH_NAMED || mode == TORCH_UNKNOWN) && !solver->machine.torch.release.count)
            return true; /* the round without torch finds it too */
        trial.torch_pin = NULL;
    }
    search->best_slots = (struct slots){0};
    PUSH_ALL(solver->arena, search->best_slots, round.slots);
    *search->best = trial;
    return true;
}

static bool try_without_torch(struct torch_search *search)
{
    return search->torch.text
           || try_round(search, TORCH_NONE, (struct solution){.view = search->solver->machine},
                        NULL);
}

/* `hosted` is NULL for a torch of PyPI. */
static bool try_torch(struct torch_search *search, const struct package *torch,
                      const struct candidates *hosted)
{
    struct arena *arena = search->solver->arena;
    struct solution trial = {.torch = stack_torch_of(arena, torch),
                             .view = search->solver->machine};

    trial.view.given = pairs_without(arena, trial.view.given, "");
    /* One with a version such as 2 cannot be named. */
    if (!selectors_add(arena, &trial.view, "torch", trial.torch, ERROR_IGNORED))
        return true;
    if (!hosted)
        trial.torch_pin =
            text_format(arena, "torch==%s.*", version_text(arena, &torch->name.version));
    return try_round(search, TORCH_NAMED, trial, hosted);
}

static bool try_unhosted_torches(struct torch_search *search)
{
    struct solver *solver = search->solver;
    struct stack_packages torches = stack_torches_on_pypi(solver->arena, &solver->machine);

    EACH(torch, torches)
        if (specifier_admits_series(&search->torch.wanted.versions,
                                    dotted_parse(version_text(solver->arena, &torch->name.version)))
            && !try_torch(search, torch, NULL))
            return false;
    return search->best->is_found
           || try_round(search, TORCH_UNKNOWN,
                        (struct solution){.doubts_torch = true, .view = solver->machine}, NULL);
}

/* Torches come newest first, so none can beat a flawless stack of the newest of all that was asked
 * for. */
static bool is_unbeatable(const struct torch_search *search)
{
    EACH(slot, search->best_slots) {
        struct flaws least = {.leaves_gpu_idle = true};
        if (slot->parent != NO_SLOT)
            break;
        EACH(candidate, slot->candidates)
            least.leaves_gpu_idle &= candidate->leaves_gpu_idle;
        if (flaws_compare(slot->flaws, least)
            || !text_equal(slot->chosen->release, slot->candidates.items[0].release))
            return false;
    }
    return search->best->is_found;
}

static bool try_hosted_torches(struct torch_search *search, const struct candidates *torches)
{
    for (size_t i = 0; i < torches->count && !(i && is_unbeatable(search)); i++)
        if (!try_torch(search, &torches->items[i].build->package,
                       &(struct candidates){true, torches->is_plain, &torches->items[i], 1}))
            return false;
    return true;
}

/* A build that was tried and passed over may need torch only through another. */
static bool may_gain_by_torch(const struct torch_search *search)
{
    EACH(slot, search->best_slots)
        EACH(candidate, slot->candidates)
            if (slot->text
                && (candidate->is_extension || (candidate->extras && candidate != slot->chosen)))
                return true;
    return !search->best->is_found;
}

static bool choose_torch(struct torch_search *search)
{
    struct candidates *torches;

    if (!try_without_torch(search))
        return false;
    if (!may_gain_by_torch(search))
        return true;
    if (!candidates_get(search->solver, TORCH_PROJECT, true, &torches))
        return false;
    return torches->is_hosted ? try_hosted_torches(search, torches) : try_unhosted_torches(search);
}

static bool keep_torch(struct torch_search *search)
{
    struct solver *solver = search->solver;
    const struct torch *torch = &solver->machine.torch;
    struct version release = version_public(&torch->version);
    struct solution trial = {
        .torch = selectors_get(&solver->machine, "torch"),
        .torch_pin =
            text_format(solver->arena, "torch==%s%s", version_text(solver->arena, &release),
                        torch->release.count < 3 && !torch->is_prerelease ? ".*" : ""),
        .view = solver->machine};

    if (!judge_context_load_torches(solver->ctx))
        return false;
    if (stack_torch_may_run(solver->arena, &solver->machine, solver->ctx->torches))
        return try_round(search, TORCH_NAMED, trial, NULL);
    return search->torch.text || try_round(search, TORCH_NONE, trial, NULL);
}

/* Only if pip's own choice needs a torch, and the view has a GPU to choose one for, do the torches
 * get their rounds. */
static bool follow_pip(struct torch_search *search)
{
    const struct selectors *machine = &search->solver->machine;
    struct candidates *torches;

    if (!candidates_get(search->solver, TORCH_PROJECT, true, &torches)
        || !try_round(search, TORCH_ORDINARY, (struct solution){.view = *machine},
                      search->torch.text ? torches : NULL))
        return false;
    if (!search->best->is_found || !needs_torch(search, search->best_slots) || !torches->count
        || machine->torch.release.count || !stack_matters(machine))
        return true;
    search->best->is_found = false;
    search->best_slots = (struct slots){0};
    return try_hosted_torches(search, torches)
           && (search->best->is_found || try_without_torch(search));
}

static void add_members(struct arena *arena, struct slots slots, struct solution *solution)
{
    EACH(slot, slots) {
        const struct dependency *wanted = &slot->wanted;
        const char *required = text_format(arena, "%s%s", wanted->project, wanted->specifier);
        if (slot->base == NO_SLOT)
            PUSH(arena, solution->members,
                 {slot->chosen->build, wanted->project, slot->text ? slot->text : required,
                  wanted->extras, .is_asked = slot->text != NULL});
        EACH(member, solution->members) {
            if (!text_equal(member->project, wanted->project))
                continue;
            if (slot->base != NO_SLOT)
                member->extras = join_lists(arena, member->extras, wanted->extras);
            member->needs_torch |= slot_needs_torch(slot);
            PUSH_ALL(arena, member->dependencies, slot->part.dependencies);
        }
    }
}

bool solver_search(struct solver *solver, struct request_lines lines, struct solution *solution)
{
    AUTO_ARENA struct arena scratch = {0};
    struct torch_search search = {
        solver, .torch = {{TORCH_PROJECT, "", .specifier = ""}, .parent = NO_SLOT, .base = NO_SLOT},
        .room = arena_resize(&scratch, NULL, (solver_room(solver) + 1) * sizeof(struct slot)),
        .best = solution};
    bool (*run)(struct torch_search *) =
        solver->machine.torch.release.count ? keep_torch : choose_torch;

    EACH(line, lines)
        if (!add_line(&search, line))
            return false;
    search.torch.wanted = candidates_constrain(solver, search.torch.wanted);
    if ((solver->placed.count && !judge_context_load_torches(solver->ctx))
        || !drop_sources(&search))
        return false;
    /* A dependency may invite a candidate that was passed over before it was read. */
    do {
        *solution = (struct solution){0};
        search.best_slots = (struct slots){0};
        solver->objection = solver->lacking = NULL;
        solver->has_invited = false;
        if (!(solver->as_pip ? follow_pip : run)(&search))
            return false;
    } while (solver->has_invited);
    add_members(solver->arena, search.best_slots, solution);
    EACH(slot, search.best_slots)
        if (slot->chosen->unread_twin)
            unknowns_add_build(solver->unknowns, slot->chosen->unread_twin, &solution->view);
    return candidates_note_unread(solver, solution);
}
