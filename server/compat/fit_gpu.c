/* The judge of the selectors that describe GPUs, and its part for a machine without one. */
#include "compat/judge.h"

static void judge_without_gpu(struct judge *judge)
{
    const char *works =
        judge->notes.without_gpu ? judge->notes.without_gpu : judge_fact(judge, "without_gpu");

    if (text_equal(judge_fact(judge, "accelerator"), "none") || judge->notes.supports_torch)
        return;
    if (!judge_fact(judge, "accelerator"))
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.accelerator-unknown"));
    else if (judge->siblings.has_cpu)
        judge_say(judge, VERDICT_NO, SAID("reason.has-cpu-build"));
    else if (!works)
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.need-of-gpu-unknown"));
    else if (text_equal(works, "no"))
        judge_say(judge, VERDICT_NO, SAID("reason.needs-gpu"));
}

/* Their kernels are not read. */
static void judge_intel_gpus(struct judge *judge)
{
    if (!judge->notes.supports_torch)
        judge_say_of_kernels(judge, VERDICT_UNKNOWN, SAID("reason.gpus-unknown"));
}

void judge_gpu(struct judge *judge)
{
    static judging *const judges[ACCELERATOR_COUNT] = {[ACCELERATOR_CUDA] = judge_nvidia_gpus,
                                                       [ACCELERATOR_ROCM] = judge_amd_gpus,
                                                       [ACCELERATOR_XPU] = judge_intel_gpus};
    const struct selectors *asked = judge->selectors;
    bool has_driver = selectors_get(asked, "driver") || selectors_get(asked, "driver_cuda");

    if (asked->lacks_gpu) {
        judge_without_gpu(judge);
        return;
    }
    EACH_MAKER(maker)
        if ((selectors_have_gpus(asked, maker) || (has_driver && maker == ACCELERATOR_CUDA))
            && judge_is_for(judge, maker))
            judges[maker](judge);
}
