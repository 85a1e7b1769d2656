#include "compat/fit.h"

#include "compat/selector_table.h"

struct fit fit_judge(struct arena *arena, const struct selectors *selectors,
                     const struct package *package, struct strings cuda_platforms)
{
    struct judge judge = {
        arena, selectors, package, cuda_platforms, platform_tags_system(package->name.platform),
        {0}};
    judging *last = NULL;
    uint64_t given = 0;

    EACH(selector, selectors->given)
        given |= 1ULL << (selector_kind_of(selector->key) - selector_table.items);
    EACH(kind, selector_table)
        if (given >> (kind - selector_table.items) & 1 && kind->judge && kind->judge != last)
            (last = kind->judge)(&judge);
    return judge.fit;
}
