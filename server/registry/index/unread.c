#include "registry/index/unread.h"

#include "compat/project_notes.h"
#include "compat/stack.h"
#include "pkg/name.h"

bool unread_matters(const struct selectors *view)
{
    return stack_matters(view) || selectors_get(view, "accelerator");
}

bool unread_has_sign(const struct package *package)
{
    return stack_is_chosen_for(package) || facts_get(package->facts, "gpu.sign")
           || name_glob_matches("*gpu*," TORCH_PROJECT, package->name.project);
}

static bool is_tabled_torch(const struct package *package)
{
    return text_equal(package->name.project, TORCH_PROJECT)
           && (facts_get(package->facts, "sass")
               || facts_accelerator(package->facts) == ACCELERATOR_NONE);
}

/* The wheels that torch requires come to gigabytes, and only their CUDA can rule them out. */
static bool is_known_support(const struct package *package)
{
    return project_notes_of(&package->name).supports_torch
           && (facts_get(package->facts, CUDA_KEY)
               || !text_starts(package->name.project, "nvidia-"));
}

enum reading unread_next(const struct build *build, const struct selectors *view)
{
    const struct package *package = &build->package;
    const char *depth = build_is_inspected(build) ? NULL : facts_get(package->facts, "unread");

    if (!depth || !unread_matters(view))
        return READ_NOTHING;
    if (text_equal(depth, "name"))
        return READ_METADATA;
    if (is_tabled_torch(package) || (is_known_support(package) && !selectors_get(view, "fit")))
        return READ_NOTHING;
    if (text_equal(depth, "symbols"))
        return unread_has_sign(package) ? READ_WHOLE : READ_NOTHING;
    return READ_PART;
}
