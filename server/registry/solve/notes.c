#include "registry/solve/notes.h"

#include "compat/known_sources.h"
#include "compat/reference.h"
#include "registry/core/owner.h"
#include "registry/solve/stack_solver.h"

void notes_pass_on(const struct unknowns *from, struct unknowns *to)
{
    EACH_STRING(project, from->projects)
        unknowns_add_project(to, project);
    EACH(unread, from->builds)
        if (unread->step != READ_WHOLE)
            unknowns_add_step(to, unread->build, unread->step);
}

/* The CPU for a machine without a GPU; unknown if it does not say. */
static enum accelerator maker_of(const struct selectors *machine)
{
    EACH_MAKER(maker)
        if (selectors_have_gpus(machine, maker))
            return maker;
    return machine->lacks_gpu ? ACCELERATOR_NONE : ACCELERATOR_UNKNOWN;
}

static bool has_stack(struct judge_context *ctx, const struct stack_request *request,
                      const char *requirement, bool *has)
{
    struct op *op = ctx->op;
    struct unknowns unknowns = {.arena = op->arena};
    struct stack_request trial = {request->machine, .constraints = request->constraints,
                                  .changes_torch = request->changes_torch,
                                  .skips_explanation = true, .unknowns = &unknowns};
    struct solution solution;

    if (!request_lines_read(op->arena, requirement, &trial.lines, op->err)
        || !stack_solve(ctx, &trial, &solution))
        return false;
    notes_pass_on(&unknowns, request->unknowns);

    const struct requirement *wanted = &trial.lines.items->requirement;
    const struct stack_member *member = solution_member(&solution, wanted->project);
    *has = member != NULL;
    EACH_PIECE(extra, op->arena, wanted->extras, ",")
        *has = *has && stack_has_extra(&member->build->package, extra);
    return true;
}

/* One project stands for another only within its family. */
static bool read_row(struct arena *arena, struct pairs row, const struct selectors *machine,
                     const char *project, struct requirement *offered)
{
    return text_equal(pairs_get(row, "project"), project)
           && accelerator_named(pairs_get(row, "accelerator")) == maker_of(machine)
           && requirement_parse(arena, pairs_get(row, "requirement"), offered)
           && (text_equal(offered->project, project)
               || strings_contain(project_family(arena, project), offered->project));
}

bool notes_find_intent(struct judge_context *ctx, const struct stack_request *request,
                       const struct request_line *line, bool keeps_project,
                       const char **requirement)
{
    struct arena *arena = ctx->op->arena;
    const char *project = line->requirement.project;
    struct requirement offered;
    bool has = false;

    *requirement = NULL;
    EACH_ROW(row, REFERENCE_INTENTS) {
        if (has || !read_row(arena, *row, &request->machine.selectors, project, &offered)
            || (keeps_project && !text_equal(offered.project, project)))
            continue;

        const char *text =
            text_format(arena, "%s%s", pairs_get(*row, "requirement"), line->requirement.specifier);
        if (!has_stack(ctx, request, text, &has))
            return false;
        if (has)
            *requirement = text;
    }
    return true;
}

static bool asks_for_gpu(struct arena *arena, const struct stack_request *request,
                         const char *project)
{
    struct strings family = project_family(arena, project);

    EACH(line, request->lines) {
        if (text_equal(line->requirement.project, project)
                ? *line->requirement.extras || line->is_url
                : strings_contain(family, line->requirement.project))
            return true;
    }
    return false;
}

bool notes_add_intent(struct judge_context *ctx, const struct stack_request *request,
                      const struct request_line *line, const struct package *chosen,
                      enum verdict verdict, struct notes *notes)
{
    struct arena *arena = ctx->op->arena;
    const char *project = line->requirement.project, *requirement;

    if (!reference_cell(REFERENCE_INTENTS, "project", project, "requirement")
        || asks_for_gpu(arena, request, project)
        || (chosen && text_equal(chosen->name.project, project) && facts_serve_gpu(chosen->facts)
            && verdict < VERDICT_UNKNOWN))
        return true;
    EACH(note, *notes)
        if (text_equal(note->project, project) && note->requirement)
            return true;
    if (!notes_find_intent(ctx, request, line, false, &requirement))
        return false;
    if (requirement)
        PUSH(arena, *notes,
             {"intent", project, SAY(arena, "plan.intent", project, requirement),
              .requirement = requirement});
    return true;
}

bool notes_add_source(struct judge_context *ctx, const struct selectors *machine,
                      const char *project, struct notes *notes)
{
    struct arena *arena = ctx->op->arena;
    enum accelerator maker = maker_of(machine);
    const char *source = known_sources_for(project, maker);
    struct upstreams all;
    struct owner owner;

    if (!source)
        return true;
    EACH(note, *notes)
        if (text_equal(note->source, source))
            return true;
    if (!upstream_rows_all(ctx->txn, &all) || !owner_find(ctx->txn, all, project, &owner))
        return false;
    /* A new upstream would not get a name that is hosted, or that another's glob takes. */
    if (!owner.project.is_hosted && !(owner.upstream && owner.upstream->projects)
        && !owner_is_active(owner_named(all, source)))
        PUSH(arena, *notes,
             {"source", project,
              SAY(arena, "plan.source", project, accelerators[maker].title, source),
              .source = source});
    return true;
}

bool notes_add_torch_source(struct judge_context *ctx, const struct selectors *machine,
                            const char *torch, struct notes *notes)
{
    struct torch parsed;

    return !torch || !torch_parse(ctx->op->arena, torch, &parsed) || !parsed.channel.accelerator
           || parsed.channel.accelerator == maker_of(machine)
           || notes_add_source(ctx, machine, TORCH_PROJECT, notes);
}

json_t *notes_describe(const struct op *op, struct notes notes)
{
    json_t *described = json_array();

    EACH(note, notes)
        json_push(described, "{ss ss so ss? ss?}", "kind", note->kind, "project", note->project,
                  "text", message_json(op->language, note->text), "requirement", note->requirement,
                  "source", note->source);
    return described;
}
