/* The GPUs that a wheel has code for. */
#include "compat/gpu.h"
#include "inspect/library.h"
#include "inspect/tally.h"
#include "inspect/wheel_facts.h"

struct gpu_code {
    struct kernels kernels;
    struct dotted ptx_version;
    const struct finding *largest;
    size_t members;
};

static bool is_nvidias(const struct finding *finding)
{
    AUTO_ARENA struct arena scratch = {0};

    return text_equal(library_named(&scratch, finding->path, (struct dotted){0}).accelerator,
                      "cuda");
}

static struct gpu_code gather(struct wheel *wheel, bool of_nvidia)
{
    struct gpu_code code = {.kernels = {.vendor_only = of_nvidia}};

    EACH(finding, wheel->survey) {
        struct kernels found = finding->fatbins.kernels;
        if (!found.count || is_nvidias(finding) != of_nvidia)
            continue;
        EACH(group, found) {
            if (code.kernels.count < FATBIN_MAX_GROUPS)
                kernels_add(wheel->arena, &code.kernels, group->targets, group->containers);
            else
                wheel_warn(wheel, SAID("warning.many-targets"));
        }
        if (dotted_compare_padded(finding->fatbins.ptx_version, code.ptx_version) > 0)
            code.ptx_version = finding->fatbins.ptx_version;
        if (!code.members++
            || kernels_containers(found) > kernels_containers(code.largest->fatbins.kernels))
            code.largest = finding;
    }
    return code;
}

static bool serves_all(struct targets code, struct targets gpus)
{
    EACH(gpu, gpus) {
        bool served = false;
        EACH(target, code)
            served |= gpu_runs(*target, gpu->capability);
        if (!served)
            return false;
    }
    return true;
}

/* A build has some kernels that it calls only on particular GPUs. Counting them would make it run
 * "partly" even on those that it was configured for. This holds only while they are the fewer. */
static struct kernels without_special_kernels(struct arena *arena, struct kernels all,
                                              struct targets configured)
{
    struct kernels general = {.vendor_only = all.vendor_only};

    EACH(group, all)
        if (serves_all(group->targets, configured))
            PUSH(arena, general, *group);
    return 2 * kernels_containers(general) > kernels_containers(all) ? general : all;
}

static const char *describe(struct arena *arena, const struct gpu_code *code, long long counted)
{
    const char *floor = dotted_text(arena, fatbin_cuda_floor(code->ptx_version));
    struct tally members = {text_base_name(code->largest->path), code->members};
    long long count = kernels_containers(code->kernels);
    const char *all = PRINTED("%lld", count), *where = tally_message(arena, members);
    const char *source =
        counted < count ? SAY(arena, "source.some-fatbins", PRINTED("%lld", counted), all, where)
                        : SAY(arena, count == 1 ? "source.fatbin" : "source.fatbins", all, where);

    return floor ? SAY(arena, "source.ptx-floor", source, floor) : source;
}

/* Those of most containers, and those that the build was configured for and has at all. */
static struct targets targets_to_show(struct arena *arena, struct kernels kernels,
                                      struct targets configured)
{
    struct targets all = kernels_common_targets(arena, kernels, 0);
    struct targets shown = kernels_common_targets(arena, kernels, kernels_containers(kernels) / 2);

    EACH(target, configured)
        if (targets_contain(all, *target))
            targets_add(arena, &shown, *target);
    return shown.count ? shown : all;
}

static void state_found(struct wheel *wheel, const struct gpu_code *code)
{
    struct arena *arena = wheel->arena;
    struct targets configured = wheel->configured.targets;
    struct kernels counted = without_special_kernels(arena, code->kernels, configured);
    const char *source = describe(arena, code, kernels_containers(counted));

    wheel_offer(wheel, "accelerator", "cuda", source);
    kernels_state(arena, &wheel->package->facts, counted, source);
    kernels_state_targets(arena, &wheel->package->facts,
                          targets_to_show(arena, counted, configured), source);
}

void kernel_facts_offer(struct wheel *wheel)
{
    struct gpu_code code = gather(wheel, false);

    /* NVIDIA's libraries serve every GPU of their day, whatever the wheel was built for. */
    if (!code.largest)
        code = gather(wheel, true);
    if (code.largest) {
        state_found(wheel, &code);
    } else if (wheel->configured.targets.count) {
        kernels_state_targets(wheel->arena, &wheel->package->facts, wheel->configured.targets,
                              wheel->configured.source);
        if (!wheel->configured.tells_ptx)
            facts_remove(&wheel->package->facts, "ptx");
    }
}
