/* The solver: a depth-first search with conflict-directed backjumping.
 *
 * A *slot* is a place in the stack for one project, and its *candidates* are the builds that could
 * fill it. The slots that were asked for come first. Each takes its best candidate that agrees with
 * the choices before it, and that candidate's *dependencies* add slots at the end. The *culprits*
 * of a slot that runs out of candidates are the earlier slots that ruled one out, and the slot that
 * required it. The search jumps back to the latest culprit, since no slot between could help.
 *
 * A torch changes the verdict of every extension, so each torch gets a search of its own, a
 * *round*. stack_torch.c holds the rounds and keeps the best result.
 *
 * For example, a 2 needs x>=2, a 1 needs x<2, and b 1 needs a<2. Asked for are a, c and b. Slot a
 * takes 2 and adds the slot x. Slot c takes its newest. b 1 disagrees with a 2, so b runs out with
 * the culprit a. The search passes over c's other versions, drops the slot x, and gives a 1. Then c
 * and b agree, and the new slot x takes 1. */
#include "registry/solve/stack_solver.h"

#include "compat/cuda_wheels.h"
#include "pkg/gfx.h"
#include "pkg/name.h"

/* A step takes a fraction of a microsecond. They bound the time and the memory of one request. */
enum {
    MAX_STEPS = 3000000,
    MAX_SYNC_STEPS = 1000000000,
    STEPS_OF_A_JUDGEMENT = 100,
    STEPS_OF_A_COMPARISON = 10,
    RULED_OUT_IN_A_STEP = 32,
};

/* The preferences, strongest first. Among candidates with equal flaws the newest is taken. */
int flaws_compare(struct flaws left, struct flaws right)
{
    /* Prefer what is not yanked. Only a sync sees such files, and sdists. */
    if (left.is_yanked != right.is_yanked)
        return left.is_yanked - right.is_yanked;
    /* Prefer a wheel to compiling for the GPU. */
    if (left.is_sdist != right.is_sdist)
        return left.is_sdist - right.is_sdist;
    /* Prefer a build that uses the machine's GPU. */
    if (left.leaves_gpu_idle != right.leaves_gpu_idle)
        return left.leaves_gpu_idle - right.leaves_gpu_idle;
    /* Prefer a final release, unless the requirement names a pre-release. */
    if (left.is_prerelease != right.is_prerelease)
        return left.is_prerelease - right.is_prerelease;
    /* Prefer an NVRTC whose PTX the driver compiles. */
    if (left.outruns_driver != right.outruns_driver)
        return left.outruns_driver - right.outruns_driver;
    /* Prefer the better verdict: yes, jit, partly, unknown. */
    if (left.rank != right.rank)
        return left.rank - right.rank;
    /* Prefer the better verdict on the GPU code alone. */
    return left.kernels - right.kernels;
}

/* A bit for each slot. */
struct culprits {
    uint64_t words[MAX_SYNC_MEMBERS / 64];
};

static void blame(struct culprits *culprits, int slot)
{
    if (slot != NO_SLOT)
        culprits->words[slot / 64] |= UINT64_C(1) << slot % 64;
}

static bool spend(struct solver *solver, size_t steps)
{
    solver->steps += steps;
    return solver->steps <= (solver->as_pip ? MAX_SYNC_STEPS : MAX_STEPS)
           || FAIL_SAYING(solver->ctx->op->err, ERROR_INVALID, "refusal.wide-stack");
}

/* Most builds are for another release of torch, which needs no judgement. */
static bool is_ruled_out(const struct round *round, const struct candidate *candidate)
{
    int order = dotted_compare(candidate->label.release, round->view->torch.release);

    if (candidate->is_withheld || (candidate->is_extension && round->mode == TORCH_NONE))
        return true;
    return order > 0 || (order && !candidate->label.and_later);
}

/* By its own extras, or by those of a slot that requires it. */
static bool is_given_cuda(const struct round *round, const struct slot *slot,
                          const struct package *package)
{
    bool is_given = cuda_wheels_are_brought(package, slot->wanted.extras, package);

    while (!is_given && slot->parent != NO_SLOT) {
        slot = &round->slots.items[slot->parent];
        is_given = cuda_wheels_are_brought(slot->part.package, slot->wanted.extras, package);
    }
    return is_given;
}

/* An extra of another requirement may add extras to one that was asked for. */
static bool has_all_extras(const struct solver *solver, const struct slot *slot)
{
    EACH(line, solver->lines)
        if (slot->parent == NO_SLOT && *line->requirement.extras
            && !text_equal(line->requirement.project, slot->wanted.project))
            return false;
    return true;
}

static bool judge(struct round *round, const struct slot *slot, struct candidate *candidate)
{
    AUTO_ARENA struct arena scratch = {0};
    struct solver *solver = round->solver;
    struct build build = *candidate->build;
    struct fit *fit = &candidate->fit;
    struct entry entry;
    bool by_extras = !solver->as_pip && cuda_wheels_matter(round->view);
    bool has_cuda = by_extras && is_given_cuda(round, slot, &build.package);

    by_extras &= has_cuda || facts_get(build.package.facts, "extras.cuda")
                 || facts_get(build.package.facts, "extras.cudnn");
    if (!by_extras && candidate->round == round->number)
        return true;
    if (by_extras)
        build.package = cuda_wheels_apply(&scratch, &build.package, slot->wanted.extras, has_cuda,
                                          has_all_extras(solver, slot));
    if (!spend(solver, STEPS_OF_A_JUDGEMENT)
        || !judge_context_judge(solver->ctx, &scratch, round->view, &build, &entry))
        return false;
    /* In another slot it may have other extras. */
    candidate->round = by_extras ? 0 : round->number;
    *fit = (struct fit){entry.fit.verdict, entry.fit.rank, .kernels = entry.fit.kernels};
    if (fit->rank == VERDICT_UNKNOWN && candidates_await_exports(round->torch, &entry.fit))
        fit->rank = VERDICT_YES;
    if (round->mode == TORCH_UNKNOWN && candidate->is_extension && fit->rank < VERDICT_UNKNOWN)
        fit->rank = VERDICT_UNKNOWN;
    /* Of an upstream's, the newest that runs is the best; see ranking.h. */
    if (build.upstream) {
        fit->rank = candidate->is_unusual ? VERDICT_UNKNOWN : VERDICT_YES;
        fit->kernels = VERDICT_YES;
    }
    return true;
}

bool stack_has_extra(const struct package *package, const char *extra)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *own = name_normalize(&scratch, extra);

    EACH_STRING(line, package->requires_dist)
        EACH_PIECE(word, &scratch, strchr(line, ';') ? strchr(line, ';') : "", "\"'")
            if (own && text_equal(name_normalize(&scratch, word), own))
                return true;
    return false;
}

/* A resolver would only warn, and install what cannot use the GPU. */
static bool drops_extra(const struct slot *slot, const struct build *build)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct package *package = &build->package;

    if (!slot->thwarted || facts_say(package->facts, "unread", "name")
        || version_compare(&package->name.version, &slot->thwarted->name.version) >= 0)
        return false;
    EACH_PIECE(extra, &scratch, slot->wanted.extras, ", ")
        if (stack_has_extra(slot->thwarted, extra) && !stack_has_extra(package, extra))
            return true;
    return false;
}

/* Marks the slot, and those that led to it. */
static void thwart(struct round *round, int place)
{
    while (place != NO_SLOT && !round->solver->as_pip) {
        struct slot *slot = &round->slots.items[place];
        if (!slot->thwarted && *slot->wanted.extras)
            slot->thwarted = slot->part.package;
        place = slot->parent;
    }
}

/* Sets the slot's flaws to the candidate's, if that is eligible. */
static bool find_flaws(struct round *round, struct slot *slot, struct candidate *candidate,
                       bool *is_eligible)
{
    const struct filename *name = &candidate->build->package.name;
    const struct specifier *versions = &slot->wanted.versions;

    *is_eligible = false;
    if (is_ruled_out(round, candidate))
        return true;
    if (!spend(round->solver, 1 + versions->count))
        return false;
    if (!specifier_admits(versions, &name->version) || drops_extra(slot, candidate->build))
        return true;
    if (!slot->candidates.is_plain && !judge(round, slot, candidate))
        return false;
    *is_eligible = candidate->fit.verdict != VERDICT_NO;
    slot->flaws = (struct flaws){.is_yanked = candidate->is_yanked,
                                 .is_sdist = name->kind != FILE_WHEEL && !slot->candidates.is_plain
                                             && !candidate->build->upstream,
                                 .leaves_gpu_idle = candidate->leaves_gpu_idle,
                                 .is_prerelease = version_is_prerelease(&name->version)
                                                  && !specifier_names_prerelease(versions),
                                 .rank = (int)candidate->fit.rank,
                                 .kernels = (int)candidate->fit.kernels};
    slot->flaws.outruns_driver =
        slot->parent != NO_SLOT && !round->solver->as_pip
        && cuda_wheels_outrun_driver(&candidate->build->package, round->view);
    return true;
}

/* Over a slot's candidates, once for each kind of flaws, from none upwards. The first pass mostly
 * has what is wanted, and then the rest is never judged. */
struct walk {
    size_t at;
    struct flaws flaws, next;
    bool has_next, has_any;
};

/* Sets the slot's choice to the next candidate, or to NULL after the last. */
static bool choose_next(struct round *round, struct slot *slot, struct walk *walk)
{
    struct solver *solver = round->solver;
    bool is_eligible;

    for (slot->chosen = NULL;; *walk = (struct walk){.flaws = walk->next, .has_any = true}) {
        if (!walk->at && !spend(solver, slot->candidates.count / RULED_OUT_IN_A_STEP))
            return false;
        while (walk->at < slot->candidates.count) {
            struct candidate *candidate = &slot->candidates.items[walk->at++];
            if (!find_flaws(round, slot, candidate, &is_eligible))
                return false;
            int order = is_eligible ? flaws_compare(slot->flaws, walk->flaws) : -1;
            if (!order) {
                slot->chosen = candidate;
                walk->has_any = true;
                return true;
            }
            if (order > 0 && (!walk->has_next || flaws_compare(slot->flaws, walk->next) < 0)) {
                walk->next = slot->flaws;
                walk->has_next = true;
            }
        }
        if (!walk->has_next)
            break;
    }
    if (!walk->has_any && !solver->lacking && round->mode == TORCH_ORDINARY
        && slot->base == NO_SLOT)
        solver->lacking =
            text_format(solver->arena, "%s %s", slot->wanted.project, slot->wanted.specifier);
    return true;
}

bool round_hope(struct round *round, bool *is_possible)
{
    round->number = ++round->solver->rounds;
    *is_possible = true;
    EACH(slot, round->slots) {
        if (*is_possible && !choose_next(round, slot, &(struct walk){0}))
            return false;
        *is_possible = *is_possible && slot->chosen;
    }
    return spend(round->solver, STEPS_OF_A_JUDGEMENT + round->slots.count * STEPS_OF_A_COMPARISON);
}

bool slot_needs_torch(const struct slot *slot)
{
    EACH(dependency, slot->part.dependencies)
        if (text_equal(dependency->project, TORCH_PROJECT))
            return true;
    return slot->chosen->is_extension;
}

static bool read_dependencies(struct solver *solver, struct slot *slot)
{
    struct candidate *candidate = slot->chosen;
    const struct package *package = &candidate->build->package;

    if (!text_equal(candidate->extras, slot->wanted.extras)) {
        candidate->extras = slot->wanted.extras;
        const char *extras = gfx_add_extras(solver->arena, candidate->extras,
                                            package->requires_dist, solver->machine.gfx);
        candidate->dependencies = stack_dependencies(solver->arena, package, extras,
                                                     &solver->machine, solver->as_pip != NULL);
        EACH(dependency, candidate->dependencies)
            if (!candidates_invite(solver, dependency))
                return false;
        solver->steps += package->requires_dist.count * STEPS_OF_A_JUDGEMENT / 2;
    }
    slot->part = (struct stack_part){package, candidate->dependencies};
    return spend(solver, 0);
}

/* Blames the earliest slot that its build disagrees with. */
static bool check_choice(struct round *round, int place, struct culprits *culprits, bool *agrees)
{
    AUTO_ARENA struct arena scratch = {0};
    struct solver *solver = round->solver;
    struct slot *slot = &round->slots.items[place];

    if (!read_dependencies(solver, slot))
        return false;
    *agrees = round->mode != TORCH_NONE || !slot_needs_torch(slot);
    if (!*agrees)
        thwart(round, place);
    for (int i = 0; *agrees && i < place; i++) {
        const struct stack_part *earlier = &round->slots.items[i].part;
        size_t pairs = earlier->dependencies.count * slot->part.dependencies.count;
        if (!spend(solver, STEPS_OF_A_COMPARISON + pairs / STEPS_OF_A_COMPARISON))
            return false;

        const char *objection =
            stack_objection(&scratch, earlier, &slot->part, solver->as_pip != NULL);
        *agrees = !objection;
        if (objection)
            blame(culprits, i);
        if (objection && round->torch && earlier->package == &round->torch->package)
            thwart(round, place);
        if (objection && !solver->objection && !message_is(objection, "conflict.tags"))
            solver->objection = text_copy(solver->arena, objection);
    }
    return true;
}

void slot_begin(struct solver *solver, struct slot *slot, struct outlook outlook)
{
    if (!outlook.newest || !*slot->wanted.extras || !slot->candidates.count)
        return;
    EACH(candidate, slot->candidates)
        if (!version_compare(&candidate->build->package.name.version,
                             &outlook.newest->package.name.version))
            return;
    unknowns_add_metadata(solver->unknowns, outlook.newest);
    slot->thwarted = &outlook.newest->package;
}

/* Adds a slot for a dependency of the slot `parent`, unless one covers it. */
static bool add_slot(struct round *round, int parent, const struct dependency *dependency)
{
    struct solver *solver = round->solver;
    struct slot added = {*dependency, .parent = parent, .base = NO_SLOT};
    const struct slot *owner = &round->slots.items[parent];
    struct candidates *candidates;
    struct outlook outlook;

    /* A build that requires its own extras may fill a slot of its family's name. */
    if (text_equal(dependency->project, owner->part.package->name.project))
        added.wanted.project = owner->wanted.project;
    EACH(slot, round->slots) {
        if (!text_equal(slot->wanted.project, added.wanted.project))
            continue;
        if (!*dependency->extras || text_equal(slot->wanted.extras, dependency->extras))
            return true;
        if (slot->base == NO_SLOT)
            added.base = (int)(slot - round->slots.items);
    }
    if (added.base == NO_SLOT) {
        if (round->mode != TORCH_ORDINARY && text_equal(dependency->project, TORCH_PROJECT))
            return true;
        if (!candidates_outlook(solver, dependency, false, &outlook))
            return false;
        if (!outlook.joins)
            return true;
        if (!candidates_get(solver, dependency->project, false, &candidates))
            return false;
        added.candidates = *candidates;
        slot_begin(solver, &added, outlook);
    }
    if (round->slots.count == solver_room(solver))
        return FAIL_SAYING(solver->ctx->op->err, ERROR_INVALID, "refusal.many-requirements",
                           PRINTED("%zu", solver_room(solver)));
    round->slots.items[round->slots.count++] = added;
    return true;
}

static void give_up(struct round *round, const struct slot *slot, struct culprits *culprits)
{
    struct solver *solver = round->solver;

    blame(culprits, slot->parent);
    blame(culprits, slot->base);
    if (slot->parent == NO_SLOT || solver->objection || round->mode == TORCH_NONE)
        return;

    const struct filename *parent = &round->slots.items[slot->parent].part.package->name;
    solver->objection = SAY(solver->arena, "conflict.required", parent->project,
                            version_text(solver->arena, &parent->version), slot->wanted.project,
                            slot->wanted.specifier);
}

/* The state of the search at one slot. */
struct level {
    size_t slots; /* how many there were before its choice added any */
    struct walk walk;
    struct culprits culprits;
};

/* Gives the slot its next candidate that agrees with those before it, or NULL. */
static bool advance(struct round *round, int place, struct level *level)
{
    struct slot *slot = &round->slots.items[place];
    bool agrees = false;

    round->slots.count = level->slots;
    if (slot->base != NO_SLOT) {
        const struct slot *base = &round->slots.items[slot->base];
        slot->candidates = (struct candidates){true, base->candidates.is_plain, base->chosen, 1};
    }
    while (!agrees) {
        if (!choose_next(round, slot, &level->walk))
            return false;
        if (!slot->chosen) {
            give_up(round, slot, &level->culprits);
            if (!level->walk.has_any)
                thwart(round, slot->parent);
            return true;
        }
        if (!check_choice(round, place, &level->culprits, &agrees))
            return false;
    }
    EACH(dependency, slot->part.dependencies)
        if (!add_slot(round, place, dependency))
            return false;
    return true;
}

bool round_solve(struct round *round, bool *is_solved)
{
    AUTO_ARENA struct arena scratch = {0};
    struct LIST_OF(struct level) levels = {0};
    int place = 0;

    while (place != NO_SLOT && (size_t)place < round->slots.count) {
        if ((size_t)place == levels.count)
            PUSH(&scratch, levels, {.slots = round->slots.count});
        if (!advance(round, place, &levels.items[place]))
            return false;
        if (round->slots.items[place].chosen) {
            place++;
            continue;
        }
        /* Back to the latest culprit, which inherits the others. */
        const uint64_t *culprits = levels.items[place].culprits.words;
        do
            place--;
        while (place != NO_SLOT && !(culprits[place / 64] >> place % 64 & 1));
        for (int i = 0; 64 * i < place; i++)
            levels.items[place].culprits.words[i] |= culprits[i];
        levels.count = (size_t)place + 1;
    }
    *is_solved = place != NO_SLOT;
    return true;
}
