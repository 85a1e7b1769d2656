/* Wheels for a GPU that have no kernels of their own: they compile some at run time, or get them
 * from the wheels that they require. */
#include "inspect/wheel_facts.h"
#include "pkg/name_facts.h"

/* The library of bitcode that a compiler for that maker links into every kernel; or NULL. */
static const char *device_library(const struct wheel *wheel, enum accelerator maker)
{
    EACH(member, *wheel->zipfile) {
        const char *name = text_base_name(member->path);
        if (maker == ACCELERATOR_CUDA ? strstr(name, "libdevice") && text_ends(name, ".bc")
                                      : text_equal(name, "ocml.bc"))
            return SAY(wheel->arena, "source.bundled", name);
    }
    return NULL;
}

/* Before CUDA 11, a name or a requirement is no such sign. */
static const char *other_sign_of_cuda(const struct wheel *wheel)
{
    const struct package *package = wheel->package;

    if (!facts_serve(package->facts, ACCELERATOR_CUDA) || facts_get(package->facts, "sass")
        || dotted_compare(dotted_parse(facts_get(package->facts, "cuda")), dotted_parse("11")) < 0)
        return NULL;
    return name_facts_project_says_cuda(package->name.project)
               ? SAY(wheel->arena, "source.project", package->name.project)
               : wheel->required.source;
}

void compiler_facts_offer(struct wheel *wheel)
{
    enum accelerator linked =
        accelerator_named(facts_get(wheel->package->facts, "linked.accelerator"));
    const char *first_source = NULL;
    struct strings served = {0};

    if (wheel->lead || wheel->configured.opens_libraries || !wheel->scan.complete)
        return;
    EACH_MAKER(maker) {
        const char *source = !linked || linked == maker ? device_library(wheel, maker) : NULL;
        wheel->has_compiler |= source != NULL;
        if (!source && maker == ACCELERATOR_CUDA)
            source = other_sign_of_cuda(wheel);
        if (!source)
            continue;
        wheel_serves(wheel, maker, source);
        PUSH(wheel->arena, served, accelerators[maker].name);
        first_source = first_source ? first_source : source;
    }
    if (served.count)
        wheel_offer(wheel, "compiles", strings_join(wheel->arena, served, ","), first_source);
}
