#include "registry/diagnose/checkup.h"

#include "pkg/torch.h"

const char *problem_kind_name(enum problem_kind kind)
{
    static const char *const names[] = {"symbol",  "kernels",     "driver",
                                        "library", "accelerator", "owners"};

    return names[kind];
}

bool doctor_check(struct arena *arena, const struct environment *environment,
                  struct checkup *checkup, struct error *err)
{
    struct doctor doctor = {arena, environment, .checkup = checkup};

    if (!site_read(arena, environment->folders, &doctor.site, err))
        return false;
    *checkup = (struct checkup){.package_count = doctor.site.count};
    doctor.torch = site_find(&doctor.site, TORCH_PROJECT);
    EACH(entry, doctor.site.unreadable)
        PUSH(arena, checkup->notes,
             {PROBLEM_OWNERS, text_base_name(entry->key),
              .message = text_format(arena, "%s was not checked: %s.", entry->key, entry->value)});
    /* A later check is silent on what an earlier one explains. */
    doctor_check_owners(&doctor);
    doctor_check_fit(&doctor);
    return doctor_check_libraries(&doctor, err);
}
