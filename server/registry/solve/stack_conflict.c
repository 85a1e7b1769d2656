#include "registry/solve/stack_solver.h"

#include "registry/search/ranking.h"
#include "registry/solve/suggestions.h"

enum { MAX_NAMED_TORCHES = 6, MAX_CAUSE_DEPTH = 4 };

bool stack_without_torch(struct op *op, const struct selectors *machine, struct selectors *bare)
{
    *bare = (struct selectors){0};
    return selectors_add_query(
        op->arena, bare,
        pairs_without(op->arena, machine->given, "torch torch_cc " TORCH_LABEL " " TORCH_ABI_LABEL),
        op->err);
}

static struct request_lines without(struct arena *arena, struct request_lines lines, size_t place)
{
    struct request_lines rest = {0};

    EACH(line, lines)
        if (line != &lines.items[place])
            PUSH(arena, rest, *line);
    return rest;
}

/* Leaves out each requirement without which there is still no stack. */
static bool narrow(struct solver *solver, struct request_lines lines, struct request_lines *core)
{
    struct candidates *candidates;
    struct solution solution;

    *core = (struct request_lines){0};
    EACH(line, lines) {
        if (!candidates_get(solver, line->requirement.project, true, &candidates))
            return false;
        if (candidates->is_hosted || text_equal(line->requirement.project, TORCH_PROJECT))
            PUSH(solver->arena, *core, *line);
    }
    for (size_t place = core->count; place-- && core->count > 1;) {
        struct request_lines rest = without(solver->arena, *core, place);
        if (!solver_search(solver, rest, &solution))
            return false;
        *core = solution.is_found ? *core : rest;
    }
    return solver_search(solver, *core, &solution);
}

/* Adds a sentence on the torches that its builds are for, if they name any. */
static bool describe_torches(struct solver *solver, const struct request_line *line,
                             struct strings *clauses)
{
    struct arena *arena = solver->arena;
    struct strings torches = {0};
    struct candidates *candidates;

    if (!candidates_get(solver, line->requirement.project, true, &candidates))
        return false;
    EACH(candidate, *candidates) {
        const struct package *package = &candidate->build->package;
        struct channel channel = torch_channel_of(package->facts, ACCELERATOR_UNKNOWN);
        const char *release = facts_get(package->facts, TORCH_LABEL);
        release = release ? release : facts_get(package->facts, "torch_releases");
        if (release && candidate->is_extension && torches.count < MAX_NAMED_TORCHES
            && specifier_admits(&line->versions, &package->name.version))
            strings_add(arena, &torches,
                        channel.version.count ? text_format(arena, "%s (%s %d)", release,
                                                            accelerators[channel.accelerator].title,
                                                            channel.version.part[0])
                                              : release);
    }
    if (torches.count)
        PUSH(arena, *clauses,
             SAY(arena, "conflict.built-for", line->text, strings_join(arena, torches, ", ")));
    return true;
}

static bool find_cause(struct solver *solver, const struct dependency *wanted, int depth,
                       struct map *seen, struct cause *cause);

static bool follow_build(struct solver *solver, const struct build *build, const char *extras,
                         int depth, struct map *seen, struct cause *cause)
{
    struct arena *arena = solver->arena;
    const struct filename *name = &build->package.name;
    const char *title =
        text_format(arena, "%s %s", name->project, version_text(arena, &name->version));
    struct entry entry;

    unknowns_add_metadata(solver->unknowns, build);
    if (!judge_context_judge(solver->ctx, arena, &solver->machine, build, &entry))
        return false;
    if (entry.fit.objection) {
        *cause = (struct cause){SAY(arena, "conflict.cannot-run", title, entry.fit.objection),
                                build, entry.fit};
        return true;
    }

    struct dependencies all =
        stack_dependencies(arena, &build->package, extras, &solver->machine, false);
    EACH(dependency, all) {
        if (!find_cause(solver, dependency, depth + 1, seen, cause))
            return false;
        if (cause->reason) {
            cause->reason =
                SAY(arena, "conflict.requires-unfit", title,
                    text_format(arena, "%s%s", dependency->project, dependency->specifier),
                    cause->reason);
            break;
        }
    }
    return true;
}

/* Follows the newest admitted builds down to one that does not run. */
static bool find_cause(struct solver *solver, const struct dependency *wanted, int depth,
                       struct map *seen, struct cause *cause)
{
    bool is_asked = !depth || text_equal(wanted->project, TORCH_PROJECT);
    const struct build *build = NULL;
    struct candidates *candidates;
    struct outlook outlook;

    if (depth > MAX_CAUSE_DEPTH || map_find(seen, wanted->project))
        return true;
    map_add(seen, wanted->project, 0);
    if (!candidates_outlook(solver, wanted, is_asked, &outlook))
        return false;
    if (!outlook.joins || !outlook.newest)
        return true;
    if (!candidates_get(solver, wanted->project, is_asked, &candidates))
        return false;
    EACH(candidate, *candidates)
        if (depth && !build
            && specifier_admits(&wanted->versions, &candidate->build->package.name.version))
            build = candidate->build;
    return follow_build(solver, build ? build : outlook.newest, wanted->extras, depth, seen, cause);
}

bool stack_cause_of(struct solver *solver, const struct build *build, const char *extras,
                    struct cause *cause)
{
    *cause = (struct cause){0};
    return follow_build(solver, build, extras, 0, &(struct map){.arena = solver->arena}, cause);
}

static bool give_reason(struct solver *solver, struct request_lines core,
                        struct stack_conflict *conflict)
{
    struct arena *arena = solver->arena;
    struct strings sentences = {0};
    const char *cause = NULL;

    PUSH(arena, sentences,
         SAY(arena, conflict->requirements.count > 1 ? "conflict.together" : "conflict.alone",
             message_make(arena, "join.and", conflict->requirements)));
    if (core.count == 1 && !solver->as_pip) {
        struct dependency wanted = request_line_dependency(core.items);
        struct cause found = {0};
        if (!find_cause(solver, &wanted, 0, &(struct map){.arena = arena}, &found))
            return false;
        cause = found.reason;
    }
    if (!cause)
        cause = solver->objection;
    if (cause)
        PUSH(arena, sentences, cause);
    EACH(line, core)
        if (!cause && !describe_torches(solver, line, &sentences))
            return false;
    conflict->reason = message_make(arena, "join.sentences", sentences);
    return true;
}

/* If the build is only in doubt for want of an extra: the advice to ask for that. */
static bool advise_extra(struct solver *solver, const struct build *build, const char **advice)
{
    static const char *const keys[][2] = {{"extras.cuda", "CUDA"}, {"extras.cudnn", "cuDNN"}};
    struct arena *arena = solver->arena;
    struct entry entry;

    *advice = NULL;
    if (!judge_context_judge(solver->ctx, arena, &solver->machine, build, &entry))
        return false;
    EACH_OF(key, keys) {
        struct strings extras = facts_list(arena, build->package.facts, (*key)[0]);
        if (extras.count
            && strings_contain(entry.fit.reasons,
                               SAY(arena, "reason.needs-extra", (*key)[1], extras.items[0])))
            *advice = SAY(arena, "conflict.needs-extra", build->package.name.project, (*key)[1],
                          extras.items[0]);
        if (*advice)
            break;
    }
    return true;
}

/* As a match would, for a requirement that no build meets on this machine. */
static bool suggest_for_machine(struct solver *solver, const struct request_line *line,
                                struct strings *suggestions)
{
    struct judge_context *ctx = solver->ctx;
    struct ranking_query query = {&solver->machine, line->requirement.project,
                                  line->requirement.specifier, .most = 1};
    struct ranking ranking;
    struct strings more = {0}, stand_ins;
    const char *advice = NULL;

    if (!ranking_stand_ins(ctx, &query, &stand_ins))
        return false;
    query.takes_stand_ins = stand_ins.count;
    if (!ranking_find(ctx, &query, &ranking)
        || (ranking.fitting.count && !advise_extra(solver, ranking.fitting.items, &advice)))
        return false;
    if (advice)
        PUSH(solver->arena, *suggestions, advice);
    /* Then it is its torch, or something else that it requires, that has no build for the machine.
     */
    if (ranking.fitting.count && !suggestions->count)
        PUSH(solver->arena, *suggestions, SAY(solver->arena, "suggestion.publish", line->text));
    if (ranking.nearest.count && !suggestions_find(ctx, query.machine, ranking.nearest, &more))
        return false;
    PUSH_ALL(solver->arena, *suggestions, more);
    return true;
}

static bool suggest_other_version(struct solver *solver, struct request_lines lines,
                                  const struct request_line *pinned, struct strings *suggestions)
{
    struct arena *arena = solver->arena;
    struct request_lines looser = without(arena, lines, lines.count);
    const char *project = pinned->requirement.project;
    struct solution solution;

    EACH(line, looser)
        if (line->text == pinned->text)
            line->versions = (struct specifier){0};
    if (!solver_search(solver, looser, &solution))
        return false;

    const struct stack_member *member = solution_member(&solution, project);
    if (member)
        PUSH(arena, *suggestions,
             SAY(arena, "suggestion.version", project,
                 version_text(arena, &member->build->package.name.version), pinned->text));
    return true;
}

static bool explain(struct solver *solver, struct request_lines lines, const char *torch,
                    struct stack_conflict *conflict)
{
    struct arena *arena = solver->arena;
    struct request_lines core;

    if (!narrow(solver, lines, &core))
        return false;
    EACH(line, core)
        PUSH(arena, conflict->requirements, line->text);
    if (torch)
        PUSH_FORMAT(arena, conflict->requirements, "torch==%s", torch);
    if (!give_reason(solver, core, conflict))
        return false;
    conflict->lacking = solver->lacking;
    if (solver->as_pip)
        return true;
    EACH(line, core)
        if (line->versions.count
            && !suggest_other_version(solver, lines, line, &conflict->suggestions))
            return false;
    if (core.count == 1 && !torch)
        return suggest_for_machine(solver, core.items, &conflict->suggestions);
    if (!conflict->suggestions.count)
        PUSH(arena, conflict->suggestions,
             SAY(arena, "suggestion.leave-out",
                 message_make(arena, "join.or", conflict->requirements)));
    return true;
}

bool stack_conflict_find(struct solver *solver, struct stack_conflict *conflict)
{
    struct judge_context *ctx = solver->ctx;
    struct arena *arena = solver->arena;
    const struct selectors *machine = &solver->machine;
    const char *torch = selectors_get(machine, "torch");
    struct request_lines lines = solver->lines;
    struct solution solution;

    *conflict = (struct stack_conflict){0};
    if (!torch || solver->as_pip)
        return explain(solver, lines, NULL, conflict);

    struct solver freed = {ctx, arena, .unknowns = solver->unknowns, .candidates.arena = arena,
                           .steps = solver->steps};
    freed.constraints = solver->constraints;
    freed.placed = solver->placed;
    if (!stack_without_torch(ctx->op, machine, &freed.machine)
        || !solver_search(&freed, lines, &solution))
        return false;
    if (!solution.is_found)
        return explain(&freed, lines, NULL, conflict);
    if (solution.torch)
        PUSH(arena, conflict->suggestions, SAY(arena, "suggestion.torch", torch, solution.torch));
    if (!explain(solver, lines, torch, conflict))
        return false;
    if (!stack_torch_may_run(arena, machine, ctx->torches))
        conflict->reason = SAY(arena, "conflict.torch-lacks-gpu", torch);
    return true;
}
