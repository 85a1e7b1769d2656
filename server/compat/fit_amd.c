/* AMD's code has no PTX and no order: it runs on the processors that it names. */
#include "compat/gpu.h"
#include "compat/judge.h"
#include "pkg/gfx.h"

/* Code for both values of a setting serves a GPU whose setting is not known. */
static bool covers_all_settings(struct arena *arena, struct strings targets, const char *gpu)
{
    static const char *const settings[] = {":sramecc+:xnack+", ":sramecc+:xnack-",
                                           ":sramecc-:xnack+", ":sramecc-:xnack-"};

    EACH_OF(setting, settings) {
        const char *whole = text_format(arena, "%.*s%s", (int)strcspn(gpu, ":"), gpu, *setting);
        bool is_served = gpu_runs_gfx(gpu, whole) == ANSWER_NO; /* it cannot be this one */
        EACH_STRING(target, targets)
            is_served |= gpu_runs_gfx(target, whole) == ANSWER_YES;
        if (!is_served)
            return false;
    }
    return true;
}

static void judge_processor(struct judge *judge, struct strings targets, const char *gpu)
{
    struct arena *arena = judge->arena;
    enum answer best = ANSWER_NO;

    EACH_STRING(target, targets) {
        enum answer answer = gpu_runs_gfx(target, gpu);
        best = answer < best ? answer : best;
    }
    if (best == ANSWER_NO)
        judge_say_of_kernels(judge, VERDICT_NO,
                             SAY(arena, "reason.no-gfx", gpu, strings_join(arena, targets, ", ")));
    else if (best == ANSWER_UNKNOWN && !covers_all_settings(arena, targets, gpu))
        judge_say_of_kernels(judge, VERDICT_UNKNOWN, SAY(arena, "reason.gfx-setting", gpu));
    else if (judge_fact(judge, "gfx.extras"))
        JUDGE_SAY(judge, VERDICT_YES, "reason.kernels-in-extra",
                  text_format(arena, GFX_EXTRA "%s", gfx_processor(arena, gpu)));
}

void judge_amd_gpus(struct judge *judge)
{
    struct strings targets = facts_list(judge->arena, judge_facts(judge, "gfx"), "gfx");

    if (!targets.count && judge_fact_lists(judge, "compiles", ROCM_KEY))
        judge_say_of_kernels(judge, VERDICT_JIT, SAID("reason.compiles"));
    else if (judge->notes.supports_torch)
        return; /* torch takes one such wheel for each GPU, and answers for them */
    else if (!targets.count)
        judge_say_of_kernels(judge, VERDICT_UNKNOWN, SAID("reason.gpus-unknown"));
    else
        EACH_STRING(gpu, judge->selectors->gfx)
            judge_processor(judge, targets, gpu);
}
