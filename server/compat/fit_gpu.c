#include "compat/cuda_rules.h"
#include "compat/gpu.h"
#include "compat/judge.h"
#include "pkg/kernels.h"

static void judge_version(struct judge *judge, enum answer answer, const char *key,
                          const char *title, struct dotted asked)
{
    const char *built = facts_get(judge->package->facts, key);

    if (answer == ANSWER_NO)
        JUDGE_SAY(judge, VERDICT_NO, "reason.version", title, built,
                  dotted_text(judge->arena, asked));
    else if (answer == ANSWER_UNKNOWN && built)
        JUDGE_SAY(judge, VERDICT_UNKNOWN, "reason.minor-version-unknown", title, built,
                  dotted_text(judge->arena, asked));
    else if (answer == ANSWER_UNKNOWN)
        JUDGE_SAY(judge, VERDICT_UNKNOWN, "reason.version-unknown", title);
}

static void judge_libraries(struct judge *judge)
{
    struct facts facts = judge->package->facts;
    struct dotted cuda = dotted_parse(facts_get(facts, "cuda")),
                  cudnn = dotted_parse(facts_get(facts, "cudnn")),
                  release = selectors_version(judge->selectors, "cuda"),
                  toolkit = selectors_version(judge->selectors, "toolkit"),
                  installed = selectors_version(judge->selectors, "cudnn");
    struct strings brings = facts_list(judge->arena, facts, "brings");

    if (release.count)
        judge_version(judge, dotted_is(cuda, release), "cuda", "CUDA", release);
    if (toolkit.count && !strings_contain(brings, "cuda"))
        judge_version(judge, cuda_runs_with_toolkit(cuda, toolkit), "cuda", "CUDA", toolkit);
    if (installed.count && !strings_contain(brings, "cudnn"))
        judge_version(judge, cuda_runs_with_cudnn(&judge->package->name, cudnn, installed), "cudnn",
                      "cuDNN", installed);
}

static bool has_code_for(struct targets targets, int capability, bool ptx)
{
    EACH(target, targets)
        if (target->ptx == ptx && gpu_runs(*target, capability))
            return true;
    return false;
}

/* Returns whether the build runs only if the driver compiles its PTX. */
static bool judge_capability(struct judge *judge, struct kernels kernels, int capability)
{
    const char *gpu = target_capability_text(judge->arena, capability);
    long long total = kernels_containers(kernels), native = 0, running = 0;

    EACH(group, kernels) {
        bool sass = has_code_for(group->targets, capability, false);
        native += sass ? group->containers : 0;
        running += sass || has_code_for(group->targets, capability, true) ? group->containers : 0;
    }
    if (native == total)
        return false;
    if (running == total)
        JUDGE_SAY(judge, VERDICT_JIT, "reason.jit", gpu);
    else if (running)
        JUDGE_SAY(judge, 2 * running >= total || kernels.vendor_only ? VERDICT_PARTLY : VERDICT_NO,
                  "reason.some-kernels", PRINTED("%lld", running), PRINTED("%lld", total), gpu);
    else
        JUDGE_SAY(judge, VERDICT_NO, "reason.no-kernels", gpu,
                  targets_text(judge->arena, kernels_common_targets(judge->arena, kernels, 0)));
    return running && (kernels.vendor_only ? !native : 2 * native < total);
}

static bool judge_capabilities(struct judge *judge)
{
    bool jit = false;

    if (!judge->selectors->capabilities.count)
        return false;
    struct kernels kernels = kernels_of(judge->arena, judge->package->facts);
    if (!kernels.count) {
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.gpus-unknown"));
        return false;
    }
    EACH(gpu, judge->selectors->capabilities)
        jit |= judge_capability(judge, kernels, gpu->capability);
    return jit;
}

static void judge_driver(struct judge *judge, bool jit)
{
    const struct selectors *asked = judge->selectors;
    const char *built = facts_get(judge->package->facts, "cuda"), *needed = NULL;
    struct dotted driver = selectors_version(asked, "driver"),
                  level = selectors_version(asked, "driver_cuda");
    enum answer by_number = ANSWER_YES, by_level = ANSWER_YES;

    if (driver.count)
        by_number = cuda_runs_with_driver(dotted_parse(built), judge->system, driver, jit, &needed);
    if (level.count)
        by_level = cuda_runs_with_driver_level(dotted_parse(built), level, jit);
    if (by_number == ANSWER_NO)
        JUDGE_SAY(judge, VERDICT_NO, jit ? "reason.driver-for-ptx" : "reason.driver", built, needed,
                  selectors_get(asked, "driver"));
    else if (by_level == ANSWER_NO)
        JUDGE_SAY(judge, VERDICT_NO, jit ? "reason.driver-cuda-for-ptx" : "reason.driver-cuda",
                  built, selectors_get(asked, "driver_cuda"));
    else if (by_number == ANSWER_UNKNOWN || by_level == ANSWER_UNKNOWN)
        judge_doubt(judge, SAID("reason.driver-unknown"));
}

void judge_gpu(struct judge *judge)
{
    struct facts facts = judge->package->facts;

    if (facts_say(facts, "accelerator", "rocm")) {
        judge_say(judge, VERDICT_NO, SAID("reason.rocm"));
    } else if (facts_say(facts, "accelerator", "none")) {
        if (platform_tags_overlap(judge->package->name.platform, judge->cuda_platforms))
            judge_say(judge, VERDICT_NO, SAID("reason.cpu"));
    } else {
        judge_libraries(judge);
        judge_driver(judge, judge_capabilities(judge));
    }
}
