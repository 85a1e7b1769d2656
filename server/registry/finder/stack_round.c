#include "registry/finder/stack_round.h"

#include <limits.h>

/* A step takes a fraction of a microsecond. They bound the time and the memory of one request. */
enum {
    MAX_STEPS = 3000000,
    STEPS_OF_A_JUDGEMENT = 100,
    STEPS_OF_A_COMPARISON = 10,
    RULED_OUT_IN_A_STEP = 32,
    VERDICTS = VERDICT_NO + 1,
    NO_TIER = INT_MAX
};

/* The slots whose choices stand in the way. */
struct culprits {
    bool has[STACK_MAX_MEMBERS];
};

static bool spend(struct stack_round *round, size_t steps)
{
    round->effort->steps += steps;
    return round->effort->steps <= MAX_STEPS
           || FAIL_SAYING(round->effort->shelves.snapshot->op->err, ERROR_INVALID,
                          "refusal.wide-stack");
}

/* Most builds are for another release of torch, which needs no judgement. */
static bool is_ruled_out(const struct stack_round *round, const struct stack_option *option)
{
    int order = dotted_compare(option->label.release, round->selectors->torch.release);

    return (option->is_extension && round->mode == STACK_WITHOUT_TORCH) || order > 0
           || (order && !option->label.and_later);
}

static bool judge(struct stack_round *round, struct stack_option *option)
{
    AUTO_ARENA struct arena scratch = {0};
    struct entry entry;

    if (option->round == round->number)
        return true;
    if (!spend(round, STEPS_OF_A_JUDGEMENT)
        || !snapshot_judge(round->effort->shelves.snapshot, &scratch, round->selectors,
                           option->build, &entry))
        return false;
    option->round = round->number;
    option->fit = (struct fit){entry.fit.verdict, entry.fit.rank, .kernels = entry.fit.kernels};
    if (option->deserves_a_look && entry.fit.rank == VERDICT_UNKNOWN)
        option->fit.rank = option->fit.kernels = VERDICT_YES;
    if (round->mode == STACK_ANY_TORCH && option->is_extension
        && option->fit.rank < VERDICT_UNKNOWN)
        option->fit.rank = VERDICT_UNKNOWN;
    return true;
}

static bool find_tier(struct stack_round *round, const struct stack_slot *slot,
                      struct stack_option *option, int *tier)
{
    const struct version *version = &option->build->package.name.version;

    *tier = NO_TIER;
    if (is_ruled_out(round, option))
        return true;
    if (!spend(round, 1 + slot->versions.count))
        return false;
    if (!specifier_admits(&slot->versions, version))
        return true;
    if (!judge(round, option))
        return false;

    bool is_early = version_is_prerelease(version) && !specifier_names_prerelease(&slot->versions);
    if (option->fit.verdict != VERDICT_NO)
        *tier =
            ((2 * option->leaves_gpu_idle + is_early) * VERDICTS + (int)option->fit.rank) * VERDICTS
            + (int)option->fit.kernels;
    return true;
}

/* A walk over a shelf, tier by tier. The first tier mostly has what is wanted, and then the rest is
 * never judged. */
struct walk {
    size_t at;
    int tier, next_tier;
};

/* Sets the slot's choice to the next build, or to NULL after the last. */
static bool choose_next(struct stack_round *round, struct stack_slot *slot, struct walk *walk)
{
    for (slot->chosen = NULL; walk->tier != NO_TIER;
         *walk = (struct walk){0, walk->next_tier, NO_TIER}) {
        if (!walk->at && !spend(round, slot->shelf.count / RULED_OUT_IN_A_STEP))
            return false;
        while (walk->at < slot->shelf.count) {
            struct stack_option *option = &slot->shelf.items[walk->at++];
            if (!find_tier(round, slot, option, &slot->tier))
                return false;
            if (slot->tier == walk->tier) {
                slot->chosen = option;
                return true;
            }
            if (slot->tier > walk->tier && slot->tier < walk->next_tier)
                walk->next_tier = slot->tier;
        }
    }
    return true;
}

bool stack_round_hope(struct stack_round *round, bool *is_possible)
{
    round->number = ++round->effort->rounds;
    *is_possible = true;
    EACH(slot, round->slots) {
        if (*is_possible && !choose_next(round, slot, &(struct walk){.next_tier = NO_TIER}))
            return false;
        *is_possible = *is_possible && slot->chosen;
    }
    return spend(round, STEPS_OF_A_JUDGEMENT + round->slots.count * STEPS_OF_A_COMPARISON);
}

bool stack_slot_needs_torch(const struct stack_slot *slot)
{
    EACH(need, slot->chosen->part.needs)
        if (text_equal(need->project, TORCH_PROJECT))
            return true;
    return slot->chosen->is_extension;
}

static bool read_needs(struct stack_round *round, struct stack_slot *slot)
{
    struct stack_shelves *shelves = &round->effort->shelves;
    struct stack_option *option = slot->chosen;
    const struct package *package = &option->build->package;

    if (text_equal(option->extras, slot->extras))
        return true;
    option->extras = slot->extras;
    option->part =
        stack_part_of(shelves->snapshot->op->arena, package, slot->extras, shelves->machine);
    return spend(round, package->requires_dist.count * STEPS_OF_A_JUDGEMENT / 2);
}

/* Blames the earliest slot that its build disagrees with. */
static bool check_choice(struct stack_round *round, size_t level, struct culprits *culprits,
                         bool *agrees)
{
    AUTO_ARENA struct arena scratch = {0};
    struct stack_effort *effort = round->effort;
    struct stack_slot *slot = &round->slots.items[level];

    if (!read_needs(round, slot))
        return false;
    *agrees = round->mode != STACK_WITHOUT_TORCH || !stack_slot_needs_torch(slot);
    for (size_t i = 0; *agrees && i < level; i++) {
        const struct stack_part *earlier = &round->slots.items[i].chosen->part;
        if (!spend(round, STEPS_OF_A_COMPARISON
                              + earlier->needs.count * slot->chosen->part.needs.count
                                    / STEPS_OF_A_COMPARISON))
            return false;

        const char *objection = stack_objection(&scratch, earlier, &slot->chosen->part);
        *agrees = !objection;
        culprits->has[i] |= !*agrees;
        if (!effort->objection && objection && !message_is(objection, "conflict.tags"))
            effort->objection = text_copy(effort->shelves.snapshot->op->arena, objection);
    }
    return true;
}

static bool has_slot(const struct stack_round *round, const char *project)
{
    EACH(slot, round->slots)
        if (text_equal(slot->project, project))
            return true;
    return text_equal(project, TORCH_PROJECT);
}

static bool add_required(struct stack_round *round, size_t level)
{
    struct stack_shelves *shelves = &round->effort->shelves;
    const struct stack_part *part = &round->slots.items[level].chosen->part;
    struct stack_shelf *shelf;

    EACH(need, part->needs) {
        if (has_slot(round, need->project))
            continue;
        if (!stack_shelves_get(shelves, need->project, false, &shelf))
            return false;
        if (!shelf->is_hosted)
            continue;
        if (round->slots.count == STACK_MAX_MEMBERS)
            return FAIL_SAYING(shelves->snapshot->op->err, ERROR_INVALID,
                               "refusal.many-requirements", PRINTED("%d", STACK_MAX_MEMBERS));
        round->slots.items[round->slots.count++] = (struct stack_slot){
            need->project, need->extras, NULL, need->versions, *shelf, .parent = (int)level};
    }
    return true;
}

static void blame_parent(struct stack_round *round, const struct stack_slot *slot,
                         struct culprits *culprits)
{
    struct stack_effort *effort = round->effort;
    const struct stack_part *parent = &round->slots.items[slot->parent].chosen->part;
    struct arena *arena = effort->shelves.snapshot->op->arena;

    culprits->has[slot->parent] = true;
    EACH(need, parent->needs)
        if (!effort->objection && text_equal(need->project, slot->project)
            && round->mode != STACK_WITHOUT_TORCH)
            effort->objection = SAY(arena, "conflict.required", parent->package->name.project,
                                    version_text(arena, &parent->package->name.version),
                                    need->project, need->specifier);
}

static bool descend(struct stack_round *round, size_t level, struct culprits *culprits,
                    bool *is_solved)
{
    struct stack_slot *slot = &round->slots.items[level];
    struct walk walk = {.next_tier = NO_TIER};
    size_t count = round->slots.count;
    bool agrees;

    *is_solved = level == count;
    while (!*is_solved) {
        struct culprits later = {0};
        round->slots.count = count;
        if (!choose_next(round, slot, &walk)
            || (slot->chosen && !check_choice(round, level, culprits, &agrees)))
            return false;
        if (!slot->chosen)
            break;
        if (!agrees)
            continue;
        if (!add_required(round, level) || !descend(round, level + 1, &later, is_solved))
            return false;
        if (!*is_solved && !later.has[level]) {
            *culprits = later;
            return true;
        }
        for (size_t i = 0; i < level; i++)
            culprits->has[i] |= later.has[i];
    }
    if (!*is_solved && slot->parent != STACK_ASKED)
        blame_parent(round, slot, culprits);
    return true;
}

bool stack_round_solve(struct stack_round *round, bool *is_solved)
{
    return descend(round, 0, &(struct culprits){0}, is_solved);
}

bool stack_slot_is_flawless(const struct stack_slot *slot)
{
    bool must_idle = true;

    EACH(option, slot->shelf)
        must_idle &= option->leaves_gpu_idle;
    return slot->tier == 2 * must_idle * VERDICTS * VERDICTS
           && text_equal(slot->chosen->release, slot->shelf.items[0].release);
}
