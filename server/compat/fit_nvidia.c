/* NVIDIA's GPUs and their driver. */
#include "compat/cuda_rules.h"
#include "compat/gpu.h"
#include "compat/judge.h"
#include "pkg/kernels.h"

/* What the code that the GPUs would load asks of the driver. */
struct demands {
    bool compiler, zstd;
    bool nothing; /* it has no such code, and names no CUDA */
};

static bool has_code_for(struct targets targets, int capability, bool ptx)
{
    EACH(target, targets)
        if (target->ptx == ptx && gpu_runs(*target, capability))
            return true;
    return false;
}

/* Torch pins a support wheel also on GPUs that are too old for it. */
static bool is_pinned_in_vain(const struct judge *judge, struct targets targets, int capability)
{
    struct dotted cuda = dotted_parse(judge_fact(judge, CUDA_KEY));

    return judge->notes.supports_torch && cuda.count && !cuda_has_dropped(cuda, capability)
           && targets.count && capability < targets.items[0].capability;
}

static void judge_lacking_code(struct judge *judge, struct kernels kernels, int capability)
{
    struct arena *arena = judge->arena;
    struct targets all = kernels_common_targets(arena, kernels, 0);
    const char *gpu = target_capability_text(arena, capability);

    if (has_code_for(kernels.special, capability, false))
        judge_say_of_kernels(judge, VERDICT_PARTLY, SAY(arena, "reason.special-kernels", gpu));
    else if (is_pinned_in_vain(judge, all, capability))
        judge_say_of_kernels(judge, VERDICT_PARTLY, SAY(arena, "reason.pinned", gpu));
    else
        judge_say_of_kernels(judge, VERDICT_NO,
                             SAY(arena, "reason.no-kernels", gpu, targets_text(arena, all)));
}

static void judge_kernels(struct judge *judge, struct kernels kernels, int capability,
                          struct demands *demands)
{
    struct arena *arena = judge->arena;
    const char *gpu = target_capability_text(arena, capability);
    long long total = kernels_containers(kernels), native = 0, running = 0;

    EACH(group, kernels) {
        bool sass = has_code_for(group->targets, capability, false);
        native += sass ? group->containers : 0;
        running += sass || has_code_for(group->targets, capability, true) ? group->containers : 0;
    }

    bool compiles = running && (kernels.vendor_only ? !native : 2 * native < total);
    demands->compiler |= compiles;
    demands->zstd |= has_code_for(kernels.packed, capability, compiles);
    if (native == total)
        return;
    if (running == total)
        judge_say_of_kernels(judge, VERDICT_JIT, SAY(arena, "reason.jit", gpu));
    else if (running)
        judge_say_of_kernels(
            judge, 2 * running >= total || kernels.vendor_only ? VERDICT_PARTLY : VERDICT_NO,
            SAY(arena, "reason.some-kernels", PRINTED("%lld", running), PRINTED("%lld", total),
                gpu));
    else
        judge_lacking_code(judge, kernels, capability);
}

/* It may use a required wheel only on newer GPUs, as vLLM does FlashInfer. */
static void judge_floors(struct judge *judge, int capability)
{
    const char *own = dotted_text(judge->arena, judge->notes.least_cc),
               *required = judge_fact(judge, "required.least_cc");

    if (capability < target_capability_of(judge->notes.least_cc))
        judge_say_of_kernels(judge, VERDICT_NO, SAY(judge->arena, "reason.least-capability", own));
    else if (capability < target_capability_of(dotted_parse(required)))
        JUDGE_SAY(judge, VERDICT_UNKNOWN, "reason.required-capability", required);
}

static void judge_without_kernels(struct judge *judge, int capability)
{
    enum { SERVED_BY_EVERY_COMPILER = 75 };
    const char *cuda = judge_fact(judge, CUDA_KEY),
               *gpu = target_capability_text(judge->arena, capability);
    int least = target_capability_of(judge->notes.least_cc);

    if (cuda_has_dropped(dotted_parse(cuda), capability))
        judge_say_of_kernels(judge, VERDICT_NO, SAY(judge->arena, "reason.dropped", cuda, gpu));
    else if (judge->notes.supports_torch || capability < least)
        return;
    else if (judge_fact_lists(judge, "compiles", CUDA_KEY)
             && capability >= (least ? least : SERVED_BY_EVERY_COMPILER))
        judge_say_of_kernels(judge, VERDICT_JIT, SAID("reason.compiles"));
    else
        judge_say_of_kernels(judge, VERDICT_UNKNOWN, SAID("reason.gpus-unknown"));
}

static void judge_cudnn_on(struct judge *judge, int capability)
{
    const char *built = judge_fact(judge, "cudnn"),
               *installed = selectors_get(judge->selectors, "cudnn");
    const char *loaded = installed && judge_loads_installed_cudnn(judge) ? installed : built;

    if (cuda_cudnn_has_dropped(dotted_parse(loaded), capability))
        JUDGE_SAY(judge, built ? VERDICT_NO : VERDICT_UNKNOWN, "reason.cudnn-for-gpu", loaded,
                  target_capability_text(judge->arena, capability));
}

/* `as_released` asks for the driver that came with that CUDA, not for any of its major. */
static void ask_driver(struct judge *judge, struct dotted cuda, bool as_released,
                       const char *by_number, const char *by_level)
{
    const struct selectors *asked = judge->selectors;
    const char *driver = selectors_get(asked, "driver"),
               *level = selectors_get(asked, "driver_cuda"),
               *built = dotted_text(judge->arena, cuda), *needed;
    enum answer number = cuda_runs_with_driver(cuda, judge->system, dotted_parse(driver),
                                               as_released, &needed),
                accepted = level
                               ? cuda_runs_with_driver_level(cuda, dotted_parse(level), as_released)
                               : ANSWER_UNKNOWN;
    /* With cuda-compat, and on a Jetson, a driver accepts more than its number says. */
    enum answer answer = accepted == ANSWER_UNKNOWN ? number : accepted;

    if (answer == ANSWER_NO) {
        judge->fit.needed_cuda = built;
        judge->fit.needed_driver = number == ANSWER_YES ? NULL : needed;
    }
    if (answer == ANSWER_UNKNOWN)
        judge_doubt(judge, SAID("reason.driver-unknown"));
    else if (number == ANSWER_NO && answer == ANSWER_NO)
        JUDGE_SAY(judge, VERDICT_NO, by_number, built, needed, driver);
    else if (answer == ANSWER_NO)
        JUDGE_SAY(judge, VERDICT_NO, by_level, built, level);
    else if (number == ANSWER_NO)
        JUDGE_SAY(judge, VERDICT_YES, "reason.forward-compatible", driver, level);
}

/* The strictest demand comes first, and the first that fails is the one to tell. */
static void judge_driver(struct judge *judge, struct kernels kernels, struct demands demands)
{
    struct dotted built = dotted_parse(judge_fact(judge, CUDA_KEY)),
                  first_with_zstd = dotted_parse("12.4"),
                  compiler = kernels.ptx_cuda.count ? kernels.ptx_cuda : built;

    if (!built.count && demands.nothing)
        return;
    built = built.count ? built : dotted_cut(kernels.ptx_cuda, 1);
    if (demands.compiler && !(demands.zstd && dotted_compare(compiler, first_with_zstd) < 0))
        ask_driver(judge, compiler, true, "reason.driver-for-ptx", "reason.driver-cuda-for-ptx");
    else if (demands.zstd && built.part[0] <= first_with_zstd.part[0])
        ask_driver(judge, first_with_zstd, true, "reason.driver-for-zstd",
                   "reason.driver-cuda-for-zstd");
    if (!judge->fit.needed_cuda)
        ask_driver(judge, built, false, "reason.driver", "reason.driver-cuda");
}

static void judge_variant_bounds(struct judge *judge)
{
    const char *least = judge_fact(judge, "driver.least"),
               *below = judge_fact(judge, "driver.below"),
               *level = selectors_get(judge->selectors, "driver_cuda");

    if (least && !judge->fit.needed_cuda)
        ask_driver(judge, dotted_parse(least), true, "reason.driver", "reason.driver-cuda");
    if (below && level && dotted_compare_padded(dotted_parse(level), dotted_parse(below)) >= 0)
        JUDGE_SAY(judge, VERDICT_NO, "reason.variant-driver", below, level);
}

void judge_nvidia_gpus(struct judge *judge)
{
    const struct selectors *asked = judge->selectors;
    struct kernels kernels = kernels_of(judge->arena, judge_facts(judge, "kernels sass ptx"));
    struct demands demands = {
        .nothing =
            !kernels.count && (judge->notes.supports_torch || judge_fact(judge, "compiles"))};

    EACH(gpu, asked->capabilities) {
        judge_floors(judge, gpu->capability);
        if (kernels.count)
            judge_kernels(judge, kernels, gpu->capability, &demands);
        else
            judge_without_kernels(judge, gpu->capability);
        judge_cudnn_on(judge, gpu->capability);
    }
    /* Without a GPU to go by, only what holds for all of them counts. */
    if (!asked->capabilities.count && kernels.packed.count)
        demands.zstd =
            targets_equal(kernels.packed, kernels_common_targets(judge->arena, kernels, 0));
    if (kernels.count && judge->fit.kernels != VERDICT_NO && torch_is_extension(judge->package))
        judge_torch_on_gpus(judge);
    if (selectors_get(asked, "driver") || selectors_get(asked, "driver_cuda")) {
        judge_driver(judge, kernels, demands);
        judge_variant_bounds(judge);
    }
}
