#include "inspect/wheel_facts.h"

#include "inspect/build_files.h"
#include "inspect/compiler_facts.h"
#include "inspect/naming.h"
#include "pkg/evidence.h"

static void keep_configured_targets(struct wheel *wheel, const struct build_settings *settings,
                                    const char *path)
{
    if (!settings->targets.count || wheel->configured.tells_ptx
        || (wheel->configured.targets.count && !settings->tells_ptx))
        return;
    wheel->configured.targets.count = 0;
    PUSH_ALL(wheel->arena, wheel->configured.targets, settings->targets);
    wheel->configured.source = path;
    wheel->configured.tells_ptx = settings->tells_ptx;
}

static void offer_build_files(struct wheel *wheel)
{
    EACH(finding, wheel->scan) {
        if (!finding->build_file)
            continue;

        AUTO_ARENA struct arena scratch = {0};
        struct build_settings settings =
            build_files_read(&scratch, finding->path, finding->build_file);
        wheel_offer(wheel, "accelerator", accelerators[settings.accelerator].name, finding->path);
        if (settings.accelerator == ACCELERATOR_CUDA) {
            wheel_offer(wheel, "cuda", dotted_text(wheel->arena, settings.cuda), finding->path);
            wheel_offer(wheel, "cudnn", dotted_text(wheel->arena, settings.cudnn), finding->path);
        }
        wheel_offer(wheel, "rocm", dotted_text(wheel->arena, settings.rocm), finding->path);
        keep_configured_targets(wheel, &settings, finding->path);
        wheel->configured.opens_libraries |= settings.opens_libraries;
        if (settings.torch) {
            wheel->configured.torch = text_copy(wheel->arena, settings.torch);
            wheel->configured.torch_source = finding->path;
        }
    }
}

/* A file of GPU code alone names no CUDA, and may be one for each maker. */
static void offer_gpu_files(struct wheel *wheel)
{
    EACH(finding, wheel->scan)
        wheel_hint(wheel, "accelerator", accelerators[finding->binary.accelerator].name,
                   finding->path);
}

void wheel_facts_settle(struct wheel *wheel)
{
    struct package *package = wheel->package;

    wheel_list_bundled(wheel);
    compiler_facts_drop_helpers(wheel);
    alternative_facts_offer(wheel);
    link_facts_offer(wheel);
    offer_build_files(wheel);
    kernel_facts_offer(wheel);
    rocm_facts_offer(wheel);
    link_facts_offer_bundled(wheel);
    torch_facts_offer_linked(wheel);
    requirement_facts_offer(wheel);
    variant_facts_offer(wheel);
    naming_offer_facts(wheel->arena, package, wheel->dropped_local);
    torch_facts_offer(wheel);
    kernel_facts_offer_traces(wheel);
    requirement_facts_offer_weakest(wheel);
    rocm_facts_offer_required(wheel);
    compiler_facts_offer(wheel);
    offer_gpu_files(wheel);
    xpu_facts_offer(wheel);
    if (wheel->scan.complete && !facts_get(package->facts, "accelerator"))
        wheel_offer(wheel, "accelerator", "none", SAID("source.no-sign"));
    toolkit_facts_offer(wheel);
    wheel_state_brings(wheel);
    without_gpu_facts_offer(wheel);
    platform_facts_offer(wheel);
    import_facts_offer(wheel);
    /* This drops the CUDA facts of a wheel that stronger evidence gave to another accelerator. */
    package->facts =
        evidence_settle(wheel->arena, &(struct evidence){.read = package->facts}, NULL);
}
