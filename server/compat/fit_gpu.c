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
    else if (judge->company.has_cpu)
        judge_say(judge, VERDICT_NO, SAID("reason.has-cpu-build"));
    else if (!works)
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.need-of-gpu-unknown"));
    else if (text_equal(works, "no"))
        judge_say(judge, VERDICT_NO, SAID("reason.needs-gpu"));
}

void judge_gpu(struct judge *judge)
{
    const struct selectors *asked = judge->selectors;
    bool asks_nvidia = asked->capabilities.count || selectors_get(asked, "driver")
                       || selectors_get(asked, "driver_cuda");

    if (asked->lacks_gpu)
        judge_without_gpu(judge);
    else if (asks_nvidia && judge_is_for(judge, "cuda"))
        judge_nvidia_gpus(judge);
    if (asked->gfx.count && judge_is_for(judge, "rocm"))
        judge_amd_gpus(judge);
}
