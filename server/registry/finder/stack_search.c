#include "registry/finder/stack_search.h"

struct search {
    struct stack_effort *effort;
    struct arena *arena;
    struct stack_slots asked; /* without torch */
    struct stack_slot torch;  /* its text is NULL unless it is asked for */
    size_t torch_place;       /* among those that are */
    struct stack_slot *room;  /* for a round's slots */
    struct stack_set *best;
};

/* Requirements on one project add up. */
static void merge_wish(struct arena *arena, const struct wish *wish, struct stack_slot *slot)
{
    slot->text = slot->text ? slot->text : wish->text;
    if (*wish->requirement.extras)
        slot->extras = text_format(arena, "%s%s%s", slot->extras, *slot->extras ? "," : "",
                                   wish->requirement.extras);
    slot->versions = specifier_join(arena, slot->versions, wish->versions);
}

static bool add_wish(struct search *search, const struct wish *wish)
{
    const char *project = wish->requirement.project;
    struct stack_slot *slot = text_equal(project, TORCH_PROJECT) ? &search->torch : NULL;
    struct stack_shelf *shelf;

    if (slot && !slot->text)
        search->torch_place = search->asked.count;
    EACH(known, search->asked)
        slot = text_equal(known->project, project) ? known : slot;
    if (slot) {
        merge_wish(search->arena, wish, slot);
        return true;
    }
    if (!stack_shelves_get(&search->effort->shelves, project, true, &shelf))
        return false;
    if (shelf->is_hosted)
        PUSH(search->arena, search->asked,
             {project, wish->requirement.extras, wish->text, wish->versions, *shelf,
              .parent = STACK_ASKED});
    return search->asked.count < STACK_MAX_MEMBERS
           || FAIL_SAYING(search->effort->shelves.snapshot->op->err, ERROR_INVALID,
                          "refusal.many-requirements", PRINTED("%d", STACK_MAX_MEMBERS - 1));
}

struct score {
    int worst, sum;
    const char *releases[STACK_MAX_MEMBERS]; /* of what is asked for, in that order */
};

static struct score score_of(struct stack_slots slots)
{
    struct score score = {0};
    size_t count = 0;

    EACH(slot, slots) {
        if (slot->parent != STACK_ASKED)
            continue;
        score.worst = slot->tier > score.worst ? slot->tier : score.worst;
        score.sum += slot->tier;
        if (slot->text)
            score.releases[count++] = slot->chosen->release;
    }
    return score;
}

/* Torches are tried newest first, so of two equals the earlier stays. */
static bool is_better(struct stack_slots slots, const struct stack_set *best)
{
    if (!best->is_found)
        return true;

    struct score one = score_of(slots), other = score_of(best->slots);
    int order =
        one.worst != other.worst ? COMPARE(other.worst, one.worst) : COMPARE(other.sum, one.sum);
    for (size_t i = 0; !order && one.releases[i] && other.releases[i]; i++)
        order = strcmp(one.releases[i], other.releases[i]);
    return order > 0;
}

static bool needs_torch(const struct search *search, struct stack_slots slots)
{
    EACH(slot, slots)
        if (stack_slot_needs_torch(slot))
            return true;
    return search->torch.text;
}

/* `trial` has what a set of this round would say of torch, and `member` is that torch if it is
 * hosted. */
static bool try_round(struct search *search, enum stack_torch_mode mode, struct stack_set trial,
                      struct stack_option *member)
{
    struct stack_round round = {search->effort, &trial.view, mode, .slots.items = search->room};
    struct stack_slot torch = search->torch;
    bool is_possible;

    torch.shelf = (struct stack_shelf){true, member, 1};
    for (size_t i = 0; i <= search->asked.count; i++) {
        if (member && i == search->torch_place)
            search->room[round.slots.count++] = torch;
        if (i < search->asked.count)
            search->room[round.slots.count++] = search->asked.items[i];
    }
    if (!stack_round_hope(&round, &is_possible))
        return false;
    if (!is_possible || !is_better(round.slots, search->best))
        return true;
    if (!stack_round_solve(&round, &trial.is_found))
        return false;
    if (!trial.is_found || !is_better(round.slots, search->best))
        return true;
    if (!needs_torch(search, round.slots)) {
        if (mode != STACK_WITHOUT_TORCH && !search->effort->shelves.machine->torch.release.count)
            return true; /* the round without torch has found it too */
        trial.torch_pin = NULL;
    }
    EACH(slot, round.slots)
        PUSH(search->arena, trial.slots, *slot);
    *search->best = trial;
    return true;
}

static bool try_torch(struct search *search, const struct package *torch,
                      struct stack_option *member)
{
    const struct selectors *machine = search->effort->shelves.machine;
    struct stack_set trial = {.torch = stack_torch_of(search->arena, torch), .view = *machine};

    trial.view.given = pairs_without(search->arena, machine->given, "");
    /* One with a version such as 2 cannot be named. */
    if (!selectors_add(search->arena, &trial.view, "torch", trial.torch, &(struct error){0}))
        return true;
    if (!member)
        trial.torch_pin = text_format(search->arena, "torch==%s.*",
                                      version_text(search->arena, &torch->name.version));
    return try_round(search, STACK_WITH_TORCH, trial, member);
}

static bool try_unhosted_torches(struct search *search)
{
    const struct selectors *machine = search->effort->shelves.machine;
    struct stack_packages torches = stack_torches_on_pypi(search->arena, machine);

    EACH(torch, torches)
        if (specifier_admits_release(
                &search->torch.versions,
                dotted_parse(version_text(search->arena, &torch->name.version)),
                TORCH_HIGHEST_PATCH)
            && !try_torch(search, torch, NULL))
            return false;
    return search->best->is_found
           || try_round(search, STACK_ANY_TORCH,
                        (struct stack_set){.doubts_torch = true, .view = *machine}, NULL);
}

/* A build that was tried and passed over may need torch only through another. */
static bool may_gain_by_torch(const struct search *search)
{
    EACH(slot, search->asked)
        EACH(option, slot->shelf)
            if (option->is_extension
                || (option->part.package
                    && option != search->best->slots.items[slot - search->asked.items].chosen))
                return true;
    return false;
}

/* Torches come newest first, so none can beat a flawless set of the newest of all that was asked
 * for. */
static bool is_unbeatable(const struct search *search)
{
    EACH(slot, search->best->slots)
        if (slot->parent == STACK_ASKED && !stack_slot_is_flawless(slot))
            return false;
    return search->best->is_found;
}

static bool choose_torch(struct search *search)
{
    struct stack_shelves *shelves = &search->effort->shelves;
    struct stack_shelf *shelf;

    if (!search->torch.text
        && !try_round(search, STACK_WITHOUT_TORCH, (struct stack_set){.view = *shelves->machine},
                      NULL))
        return false;
    if (search->best->is_found && !may_gain_by_torch(search))
        return true;
    if (!stack_shelves_get(shelves, TORCH_PROJECT, true, &shelf))
        return false;
    if (!shelf->is_hosted)
        return try_unhosted_torches(search);
    for (size_t i = 0; i < shelf->count && !(i && is_unbeatable(search)); i++)
        if (!try_torch(search, &shelf->items[i].build->package, &shelf->items[i]))
            return false;
    return true;
}

static bool keep_torch(struct search *search)
{
    struct snapshot *snapshot = search->effort->shelves.snapshot;
    const struct selectors *machine = search->effort->shelves.machine;
    struct version release = version_public(&machine->torch.version);
    struct stack_set trial = {
        .torch = selectors_get(machine, "torch"),
        .torch_pin = text_format(
            search->arena, "torch==%s%s", version_text(search->arena, &release),
            machine->torch.release.count < 3 && !machine->torch.is_prerelease ? ".*" : ""),
        .view = *machine};

    if (!snapshot_load_torches(snapshot))
        return false;
    if (stack_torch_may_run(search->arena, machine, snapshot->torches))
        return try_round(search, STACK_WITH_TORCH, trial, NULL);
    return search->torch.text || try_round(search, STACK_WITHOUT_TORCH, trial, NULL);
}

bool stack_search(struct stack_effort *effort, struct wishes wishes, struct stack_set *set)
{
    AUTO_ARENA struct arena scratch = {0};
    struct search search = {
        effort, effort->shelves.snapshot->op->arena,
        .torch = {TORCH_PROJECT, "", .parent = STACK_ASKED},
        .room = arena_alloc(&scratch, (STACK_MAX_MEMBERS + 1) * sizeof(struct stack_slot)),
        .best = set};

    *set = (struct stack_set){0};
    effort->objection = NULL;
    EACH(wish, wishes)
        if (!add_wish(&search, wish))
            return false;
    return effort->shelves.machine->torch.release.count ? keep_torch(&search)
                                                        : choose_torch(&search);
}
