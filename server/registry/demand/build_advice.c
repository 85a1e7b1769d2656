#include "registry/demand/build_advice.h"

#include "base/map.h"
#include "compat/cuda_rules.h"
#include "compat/gpu.h"
#include "pkg/platform.h"

enum { FOR_A_PROJECT = 3, OLDEST_CUDA = 7, NEWEST_CUDA = 19 };

/* What one build can be for only one value of. */
enum part { VERSIONS, PYTHON, SYSTEM, ARCH, TORCH, ROCM, MAKER, PARTS };

/* One build, and the requests that it would serve. Unknown parts are free. */
struct plan {
    const char *project, *parts[PARTS];
    struct targets capabilities;
    struct strings gfx;
    struct dotted least_cuda, most_cuda, glibc;
    int64_t count;
    size_t place;
};

/* "12" is above 12.4 here. */
static struct dotted older(struct dotted one, struct dotted other)
{
    int order = dotted_compare(one, other);

    return !one.count || (other.count && (order > 0 || (!order && other.count > one.count))) ? other
                                                                                             : one;
}

static void limit_cuda(struct plan *plan, struct dotted least, struct dotted most)
{
    plan->least_cuda = dotted_newer(plan->least_cuda, least);
    plan->most_cuda = older(plan->most_cuda, most);
}

/* Only a driver's branch is on record, so it is taken to be a late one of that. */
static struct dotted newest_cuda_for(struct dotted branch, enum system system)
{
    struct dotted driver = {2, {branch.part[0], 999}};
    const char *needed;

    for (int major = NEWEST_CUDA; branch.count && major >= OLDEST_CUDA; major--)
        if (cuda_runs_with_driver((struct dotted){2, {major, 0}}, system, driver, false, &needed)
            == ANSWER_YES)
            return (struct dotted){1, {major}};
    return (struct dotted){0};
}

static void plan_cuda(struct plan *plan, const struct selectors *machine, enum system system)
{
    struct channel channel = machine->torch.channel;
    struct dotted exact = selectors_version(machine, CUDA_KEY),
                  toolkit = dotted_cut(selectors_version(machine, "toolkit"), 1);

    exact = channel.accelerator == ACCELERATOR_CUDA ? channel.version : exact;
    limit_cuda(plan, exact, exact);
    limit_cuda(plan, exact.count ? exact : toolkit, exact.count ? exact : toolkit);
    limit_cuda(plan, (struct dotted){0},
               selectors_get(machine, "driver_cuda")
                   ? dotted_cut(selectors_version(machine, "driver_cuda"), 1)
                   : newest_cuda_for(selectors_version(machine, "driver"), system));
    EACH(gpu, machine->capabilities)
        limit_cuda(plan, gpu_first_cuda(gpu->capability), gpu_last_cuda(gpu->capability));
}

static struct plan plan_for(struct arena *arena, const struct unmet_request *request)
{
    const struct selectors *machine = &request->machine;
    const char *given = selectors_get(machine, "platform"), *arch = selectors_get(machine, "arch");
    struct platform tag = platform_parse(given ? given : "");
    enum system system = given && platform_system_named(given) != SYSTEM_OTHER
                             ? platform_system_named(given)
                             : tag.system;
    struct plan plan = {
        request->project, .capabilities = machine->capabilities, .gfx = machine->gfx,
        .glibc = older(selectors_version(machine, "glibc"),
                       tag.system == SYSTEM_LINUX && !tag.musl ? tag.floor : (struct dotted){0}),
        .count = request->count.times};

    plan.parts[VERSIONS] = request->versions;
    plan.parts[PYTHON] = selectors_get(machine, "python")
                             ? selectors_get(machine, "python")
                             : dotted_text(arena, machine->python.version);
    plan.parts[SYSTEM] = given ? platform_system_name(system) : NULL;
    plan.parts[ARCH] =
        arch || tag.system == SYSTEM_OTHER ? arch : platform_arch_names(arena, tag.arches);
    plan.parts[TORCH] = selectors_get(machine, "torch");
    plan.parts[ROCM] = selectors_get(machine, ROCM_KEY);
    plan.parts[MAKER] = machine->lacks_gpu ? "none" : NULL;
    EACH_MAKER(maker)
        if (!plan.parts[MAKER] && selectors_have_gpus(machine, maker))
            plan.parts[MAKER] = accelerators[maker].name;
    plan_cuda(&plan, machine, given ? system : SYSTEM_LINUX);
    return plan;
}

static bool is_possible(const struct plan *plan)
{
    return dotted_compare(plan->least_cuda, plan->most_cuda) <= 0;
}

/* False if no one build can serve both. */
static bool absorb(struct arena *arena, struct plan *plan, const struct plan *other)
{
    struct plan both = *plan;

    for (int part = 0; part < PARTS; part++) {
        if (plan->parts[part] && other->parts[part]
            && !text_equal(plan->parts[part], other->parts[part]))
            return false;
        both.parts[part] = plan->parts[part] ? plan->parts[part] : other->parts[part];
    }
    limit_cuda(&both, other->least_cuda, other->most_cuda);
    if (!text_equal(plan->project, other->project) || !is_possible(&both))
        return false;
    EACH(gpu, other->capabilities)
        targets_add(arena, &both.capabilities, *gpu);
    EACH_STRING(gfx, other->gfx)
        strings_add(arena, &both.gfx, gfx);
    both.glibc = older(both.glibc, other->glibc);
    both.count += other->count;
    *plan = both;
    return true;
}

static json_t *describe(struct arena *arena, const struct plan *plan)
{
    static const char *const keys[MAKER] = {"versions", "python", "platform",
                                            "arch",     "torch",  ROCM_KEY};
    struct strings capabilities = targets_of_kind(arena, plan->capabilities, false), settings = {0};

    if (capabilities.count)
        PUSH_FORMAT(arena, settings, "TORCH_CUDA_ARCH_LIST='%s'",
                    strings_join(arena, capabilities, ";"));
    if (capabilities.count && text_starts(plan->project, "tensorflow"))
        settings.items[0] = text_format(arena, "TF_CUDA_COMPUTE_CAPABILITIES=%s",
                                        strings_join(arena, capabilities, ","));
    if (plan->gfx.count)
        PUSH_FORMAT(arena, settings, "PYTORCH_ROCM_ARCH='%s'", strings_join(arena, plan->gfx, ";"));

    json_t *described = json_pack(
        "{ss sI ss? so so ss? ss? so}", "project", plan->project, "count", (json_int_t)plan->count,
        "glibc", dotted_text(arena, plan->glibc), "cc", json_texts(capabilities), "gfx",
        json_texts(plan->gfx), "cuda_least", dotted_text(arena, plan->least_cuda), "cuda_most",
        dotted_text(arena, plan->most_cuda), "settings", json_texts(settings));
    for (int part = 0; part < MAKER; part++)
        json_put_text(described, keys[part], plan->parts[part]);
    return described;
}

static int most_useful_first(const void *left, const void *right)
{
    const struct plan *one = left, *other = right;

    return one->count != other->count ? COMPARE(other->count, one->count)
                                      : COMPARE(one->place, other->place);
}

json_t *build_advice(struct arena *arena, struct unmet_requests requests)
{
    struct LIST_OF(struct plan) plans = {0};
    struct map shown = {.arena = arena};
    json_t *advice = json_array();

    EACH(request, requests) {
        struct plan own = plan_for(arena, request);
        bool is_done = request->is_served || !is_possible(&own);
        EACH(plan, plans)
            is_done = is_done || absorb(arena, plan, &own);
        own.place = plans.count;
        if (!is_done)
            PUSH(arena, plans, own);
    }
    SORT(plans, most_useful_first);
    EACH(plan, plans)
        if (++*(int *)map_at(&shown, plan->project, sizeof(int)) <= FOR_A_PROJECT)
            json_array_append_new(advice, describe(arena, plan));
    return advice;
}
