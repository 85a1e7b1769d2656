#include "registry/solve/stack_answer.h"

#include "pkg/gfx.h"
#include "registry/describe/describe.h"
#include "registry/describe/steps.h"
#include "registry/index/requirements.h"
#include "registry/solve/match.h"
#include "registry/solve/notes.h"
#include "registry/solve/stack_solver.h"

/* The requirements that are left to the resolver. */
static struct strings others_of(struct arena *arena, const struct stack_request *request,
                                const struct solution *solution)
{
    struct strings others = {0};

    if (solution->torch_pin)
        PUSH(arena, others, solution->torch_pin);
    EACH(member, solution->members)
        if (solution->doubts_torch && plan_torch_pin(arena, &member->build->package))
            strings_add(arena, &others, plan_torch_pin(arena, &member->build->package));
    EACH(line, request->lines)
        if (line->is_url || !solution_member(solution, line->requirement.project))
            strings_add(arena, &others, line->text);
    return others;
}

/* Pip has no need to look for the torch that stays. */
static bool find_rest_in_view(struct judge_context *ctx, const struct stack_request *request,
                              const struct solution *solution, bool *has_rest)
{
    struct arena *arena = ctx->op->arena;
    struct strings rest = others_of(arena, request, solution), wanted = {0};
    struct requirement requirement;

    EACH(member, solution->members)
        EACH(dependency, member->dependencies)
            PUSH_FORMAT(arena, rest, "%s%s", dependency->project, dependency->specifier);
    EACH_STRING(line, rest)
        if (requirement_parse(arena, line, &requirement)
            && !solution_member(solution, requirement.project)
            && !(solution->keeps_torch && text_equal(requirement.project, TORCH_PROJECT)))
            PUSH(arena, wanted, line);
    return requirements_in_view(ctx, arena, &solution->view, wanted, has_rest);
}

static bool add_member(struct judge_context *ctx, const struct stack_member *member, json_t *builds)
{
    const struct build *build = member->build;
    json_t *whole;

    if (!describe_build(ctx, NULL, build, &whole))
        return false;

    json_t *described = json_pack("{ss sO ss sb sb ss? sb}", "requirement", member->requirement,
                                  "build", whole, "extras", member->extras, "asked",
                                  member->is_asked, "needs_torch", member->needs_torch, "module",
                                  package_main_import(ctx->op->arena, &build->package), "unread",
                                  stack_member_is_unread(member));
    json_put(described, "requires_dist", json_texts(build->package.requires_dist));
    describe_fit(ctx->op, described, member->fit);
    json_array_append_new(builds, described);
    return true;
}

static bool describe_stack(struct judge_context *ctx, const struct stack_request *request,
                           struct solution *solution, bool is_on_cpu, json_t *answer)
{
    bool has_rest;

    if (!find_rest_in_view(ctx, request, solution, &has_rest)
        || (!has_rest && !stack_widen(solution)))
        return false;

    struct plan plan = {.view = solution->view,
                        .others = others_of(ctx->op->arena, request, solution),
                        .index = has_rest ? PLAN_VIEW : PLAN_GUARDED};
    EACH(member, solution->members) {
        member->extras = gfx_add_extras(ctx->op->arena, member->extras,
                                        member->build->package.requires_dist, plan.view.gfx);
        if (is_on_cpu && member->is_asked)
            PUSH(ctx->op->arena, member->fit.reasons, SAID("reason.integrated"));
        PUSH(ctx->op->arena, plan.members, {.build = member->build, .extras = member->extras});
        if (!add_member(ctx, member, json_object_get(answer, "builds")))
            return false;
    }
    if (!plan_for_stack(ctx, &plan))
        return false;
    json_put_text(answer, "index_url", steps_index_url(ctx->op, &plan.view));
    json_put(answer, "others", json_texts(plan.others));
    json_put_bool(answer, "dependencies_in_view", has_rest);
    json_put_pack(answer, "install", "{so so so so}", "pip", steps_lines(&plan, "pip"), "uv",
                  steps_lines(&plan, "uv"), "pylock", steps_lines(&plan, "pylock"), "dockerfile",
                  steps_lines(&plan, "dockerfile"));
    json_put(answer, "tools", steps_for_tools(&plan));
    return true;
}

/* Where no stack has code for integrated graphics, the machine gets what one without a GPU does.
 * A build for other GPUs of their maker is no such answer. */
static bool try_cpu(struct judge_context *ctx, struct stack_request *request,
                    struct solution *solution, bool *is_on_cpu)
{
    struct stack_request other = *request;
    struct solution found;

    other.skips_explanation = true;
    if (solution->is_found || !machine_on_cpu(ctx->op->arena, &request->machine, &other.machine))
        return true;
    if (!stack_solve(ctx, &other, &found))
        return false;
    EACH(member, found.members) {
        enum accelerator maker = facts_accelerator(member->build->package.facts);
        if (accelerator_is_gpu(maker) && selectors_have_gpus(&request->machine.selectors, maker)
            && member->fit.rank == VERDICT_UNKNOWN)
            return true;
    }
    if (found.is_found) {
        *request = other;
        *solution = found;
        *is_on_cpu = true;
    }
    return true;
}

static bool add_notes(struct judge_context *ctx, const struct stack_request *request,
                      const struct solution *solution, json_t *answer)
{
    const struct selectors *machine = &request->machine.selectors;
    struct notes notes = {0};

    EACH(line, request->lines) {
        const char *project = line->requirement.project;
        const struct stack_member *member = solution_member(solution, project);
        bool is_unmet = strings_contain(solution->conflict.requirements, line->text);
        if (solution->is_found)
            is_unmet = !member && !line->is_url && !text_equal(project, TORCH_PROJECT);
        if (!notes_add_intent(ctx, request, line, member ? &member->build->package : NULL,
                              member ? member->fit.verdict : VERDICT_NO, &notes)
            || (is_unmet && !notes_add_source(ctx, machine, project, &notes)))
            return false;
    }
    if (solution->is_found && !solution->keeps_torch
        && !notes_add_torch_source(ctx, machine, solution->torch, &notes))
        return false;
    json_put(answer, "notes", notes_describe(ctx->op, notes));
    return true;
}

static bool add_machine_url(struct op *op, const struct stack_request *request,
                            const struct solution *solution, json_t *answer)
{
    struct selectors view = request->machine.selectors;

    if (!solution->keeps_torch && !stack_without_torch(op, &request->machine.selectors, &view))
        return false;
    json_put_text(answer, "machine_url", steps_index_url(op, &view));
    return true;
}

/* Adds to the refusal of a project that is not hosted. Always false. */
static bool name_source(struct judge_context *ctx, const struct stack_request *request)
{
    struct error refusal = *ctx->op->err;
    struct notes notes = {0};

    if (refusal.kind != ERROR_NOT_FOUND)
        return false;
    EACH(line, request->lines)
        if (!notes_add_source(ctx, &request->machine.selectors, line->requirement.project, &notes))
            return false;
    return notes.count
           && FAIL_SAYING(ctx->op->err, ERROR_NOT_FOUND, "plan.not-here", refusal.said,
                          notes.items->text);
}

bool stack_answer(struct op *op, const struct stack_request *request, struct solution *solution)
{
    AUTO_TXN struct txn txn = {0};
    const struct stack_conflict *conflict = &solution->conflict;
    struct stack_request used = *request;
    struct judge_context ctx;
    bool is_on_cpu = false;

    if (!judge_context_begin(&ctx, op, &txn, TXN_READ))
        return false;
    if (!stack_solve(&ctx, &used, solution))
        return name_source(&ctx, &used);
    if (!try_cpu(&ctx, &used, solution, &is_on_cpu))
        return false;

    json_t *answer =
        json_make(op->arena, "{so so sn sn s[] s[] sn sb sn s[] s[] s[]}", "machine",
                  match_describe_machine(op->arena, &used.machine), "questions",
                  messages_json(op->language, used.machine.questions), "torch", "keeps_torch",
                  "builds", "others", "index_url", "dependencies_in_view", false, "install",
                  "tools", "conflicts", "suggestions");

    if (solution->is_found && !describe_stack(&ctx, &used, solution, is_on_cpu, answer))
        return false;
    if (!add_notes(&ctx, &used, solution, answer) || !add_machine_url(op, &used, solution, answer))
        return false;
    json_put_text(answer, "torch", solution->torch);
    json_put_bool(answer, "keeps_torch", solution->keeps_torch);
    json_put(answer, "suggestions", messages_json(op->language, conflict->suggestions));
    if (conflict->reason)
        json_put_pack(answer, "conflicts", "[{so so}]", "requirements",
                      json_texts(conflict->requirements), "reason",
                      message_json(op->language, conflict->reason));
    solution->answer = answer;
    return true;
}

bool stack_narrow_view(struct judge_context *ctx, const char *requirement, struct selectors *view,
                       const char **pin)
{
    struct op *op = ctx->op;
    struct stack_request request = {.machine.selectors = *view, .skips_explanation = true};
    struct solution solution;

    *pin = NULL;
    if (!request_lines_read(op->arena, requirement, &request.lines, op->err)
        || !stack_solve(ctx, &request, &solution))
        return op->err->kind == ERROR_INVALID; /* too many builds; the view stays as it is */
    if (solution.is_found && solution.torch) {
        *view = solution.view;
        *pin = solution.torch_pin;
    }

    const struct stack_member *torch = solution_member(&solution, TORCH_PROJECT);
    if (torch)
        *pin = plan_version_pin(op->arena, &torch->build->package);
    return true;
}
