#include "registry/finder/stack_conflict.h"

#include "registry/finder/ranking.h"
#include "registry/finder/suggestions.h"

enum { MAX_NAMED_TORCHES = 6 };

bool stack_without_torch(struct op *op, const struct selectors *machine, struct selectors *bare)
{
    *bare = (struct selectors){0};
    return selectors_add_query(
        op->arena, bare,
        pairs_without(op->arena, machine->given, "torch torch_cc " TORCH_LABEL " " TORCH_ABI_LABEL),
        op->err);
}

static struct wishes without(struct arena *arena, struct wishes wishes, size_t place)
{
    struct wishes rest = {0};

    EACH(wish, wishes)
        if (wish != &wishes.items[place])
            PUSH(arena, rest, *wish);
    return rest;
}

/* Leaves out each requirement without which there is still no set. */
static bool narrow(struct stack_effort *effort, struct wishes wishes, struct wishes *core)
{
    struct arena *arena = effort->shelves.snapshot->op->arena;
    struct stack_shelf *shelf;
    struct stack_set set;

    *core = (struct wishes){0};
    EACH(wish, wishes) {
        if (!stack_shelves_get(&effort->shelves, wish->requirement.project, true, &shelf))
            return false;
        if (shelf->is_hosted || text_equal(wish->requirement.project, TORCH_PROJECT))
            PUSH(arena, *core, *wish);
    }
    for (size_t place = core->count; place-- && core->count > 1;) {
        struct wishes rest = without(arena, *core, place);
        if (!stack_search(effort, rest, &set))
            return false;
        *core = set.is_found ? *core : rest;
    }
    return stack_search(effort, *core, &set);
}

/* Adds a sentence on the torches that its builds are for, if they name any. */
static bool describe_torches(struct stack_effort *effort, const struct wish *wish,
                             struct strings *clauses)
{
    struct arena *arena = effort->shelves.snapshot->op->arena;
    struct strings torches = {0};
    struct stack_shelf *shelf;

    if (!stack_shelves_get(&effort->shelves, wish->requirement.project, true, &shelf))
        return false;
    EACH(option, *shelf) {
        const struct package *package = &option->build->package;
        struct channel channel = torch_channel_of(package->facts, NULL);
        const char *release = facts_get(package->facts, TORCH_LABEL);
        release = release ? release : facts_get(package->facts, "torch_releases");
        if (release && option->is_extension && torches.count < MAX_NAMED_TORCHES
            && specifier_admits(&wish->versions, &package->name.version))
            strings_add(arena, &torches,
                        channel.version.count
                            ? text_format(arena, "%s (%s %d)", release,
                                          text_equal(channel.accelerator, "cuda") ? "CUDA" : "ROCm",
                                          channel.version.part[0])
                            : release);
    }
    if (torches.count)
        PUSH(arena, *clauses,
             SAY(arena, "conflict.built-for", wish->text, strings_join(arena, torches, ", ")));
    return true;
}

static bool give_reason(struct stack_effort *effort, struct wishes core,
                        struct stack_conflict *conflict)
{
    struct arena *arena = effort->shelves.snapshot->op->arena;
    struct strings sentences = {0};

    PUSH(arena, sentences,
         SAY(arena, conflict->requirements.count > 1 ? "conflict.together" : "conflict.alone",
             message_make(arena, "join.and", conflict->requirements)));
    if (effort->objection)
        PUSH(arena, sentences, effort->objection);
    EACH(wish, core)
        if (!effort->objection && !describe_torches(effort, wish, &sentences))
            return false;
    conflict->reason = message_make(arena, "join.sentences", sentences);
    return true;
}

/* As a match would, for a requirement that no build meets on this machine. */
static bool suggest_for_machine(struct stack_effort *effort, const struct wish *wish,
                                struct strings *suggestions)
{
    struct snapshot *snapshot = effort->shelves.snapshot;
    struct ranking_query query = {effort->shelves.machine, wish->requirement.project,
                                  wish->requirement.specifier, .most = 1};
    struct entries stable = {0};
    struct ranking ranking;
    struct strings more = {0};

    if (!ranking_find(snapshot, &query, &ranking))
        return false;
    /* Then it is its torch, or something else that it requires, that has no build for the machine.
     */
    if (ranking.fitting.count && !suggestions->count)
        PUSH(snapshot->op->arena, *suggestions,
             SAY(snapshot->op->arena, "suggestion.publish", wish->text));
    EACH(build, ranking.nearest)
        PUSH(snapshot->op->arena, stable, {.build = build});
    if (stable.count && !suggestions_find(snapshot, query.machine, stable, &more))
        return false;
    EACH_STRING(suggestion, more)
        PUSH(snapshot->op->arena, *suggestions, suggestion);
    return true;
}

static bool suggest_other_version(struct stack_effort *effort, struct wishes wishes,
                                  const struct wish *pinned, struct strings *suggestions)
{
    struct arena *arena = effort->shelves.snapshot->op->arena;
    struct wishes looser = without(arena, wishes, wishes.count);
    const char *project = pinned->requirement.project;
    struct stack_set set;

    EACH(wish, looser)
        if (wish->text == pinned->text)
            wish->versions = (struct specifier){0};
    if (!stack_search(effort, looser, &set))
        return false;
    EACH(slot, set.slots)
        if (text_equal(slot->project, project))
            PUSH(arena, *suggestions,
                 SAY(arena, "suggestion.version", project,
                     version_text(arena, &slot->chosen->build->package.name.version),
                     pinned->text));
    return true;
}

static bool explain(struct stack_effort *effort, struct wishes wishes, const char *torch,
                    struct stack_conflict *conflict)
{
    struct arena *arena = effort->shelves.snapshot->op->arena;
    struct wishes core;

    if (!narrow(effort, wishes, &core))
        return false;
    EACH(wish, core)
        PUSH(arena, conflict->requirements, wish->text);
    if (torch)
        PUSH(arena, conflict->requirements, text_format(arena, "torch==%s", torch));
    if (!give_reason(effort, core, conflict))
        return false;
    EACH(wish, core)
        if (wish->versions.count
            && !suggest_other_version(effort, wishes, wish, &conflict->suggestions))
            return false;
    if (core.count == 1 && !torch)
        return suggest_for_machine(effort, core.items, &conflict->suggestions);
    if (!conflict->suggestions.count)
        PUSH(arena, conflict->suggestions,
             SAY(arena, "suggestion.leave-out",
                 message_make(arena, "join.or", conflict->requirements)));
    return true;
}

bool stack_conflict_find(struct stack_effort *effort, struct wishes wishes,
                         struct stack_conflict *conflict)
{
    struct snapshot *snapshot = effort->shelves.snapshot;
    struct arena *arena = snapshot->op->arena;
    const struct selectors *machine = effort->shelves.machine;
    const char *torch = selectors_get(machine, "torch");
    struct selectors bare;
    struct stack_set set;

    *conflict = (struct stack_conflict){0};
    if (!torch)
        return explain(effort, wishes, NULL, conflict);

    struct stack_effort freed = {stack_shelves_for(snapshot, &bare), .steps = effort->steps};
    if (!stack_without_torch(snapshot->op, machine, &bare) || !stack_search(&freed, wishes, &set))
        return false;
    if (!set.is_found)
        return explain(&freed, wishes, NULL, conflict);
    if (set.torch)
        PUSH(arena, conflict->suggestions, SAY(arena, "suggestion.torch", torch, set.torch));
    if (!explain(effort, wishes, torch, conflict))
        return false;
    if (!stack_torch_may_run(arena, machine, snapshot->torches))
        conflict->reason = SAY(arena, "conflict.torch-lacks-gpu", torch);
    return true;
}
