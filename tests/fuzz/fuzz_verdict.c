/* Any facts under any selectors. The first line is a view's path, the second a file name, and each
 * other one KEY=VALUE. */
#include "compat/fact_group.h"
#include "compat/fit.h"
#include "fuzz.h"

static enum verdict by_groups(struct arena *arena, const struct selectors *selectors,
                              const struct package *package)
{
    enum verdict worst = VERDICT_YES;

    for (int group = 0; group < FIT_GROUP_COUNT; group++) {
        struct package part = fact_group_package(arena, group, package);
        struct selectors own = {0};
        DEMAND(selectors_add_query(
            arena, &own, fact_group_selectors(arena, group, selectors->given), &(struct error){0}));

        enum verdict verdict =
            fit_judge_groups(arena, &own, &part, (struct siblings){0}, 1U << group).verdict;
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings view = text_split(&arena, fuzz_take_line(&arena, &bytes, &size), "/");
    struct selectors selectors = {0};
    struct package package = {0};
    struct error err;

    if (!selectors_add_path(&arena, &selectors, view, &err)
        || !filename_parse(&arena, fuzz_take_line(&arena, &bytes, &size), &package.name, &err))
        return 0;
    while (size) {
        const char *line = fuzz_take_line(&arena, &bytes, &size), *sign = strchrnul(line, '='),
                   *key = text_slice(&arena, line, (size_t)(sign - line));
        if (*sign && fact_kind_of(key))
            facts_set(&arena, &package.facts, (struct fact){key, sign + 1, ""});
    }

    struct fit fit = fit_judge(&arena, &selectors, &package, (struct siblings){0});
    DEMAND(fit.verdict == VERDICT_YES || fit.reasons.count);
    /* The table judges each fact group alone, and must agree with a view. */
    DEMAND(fit.verdict == by_groups(&arena, &selectors, &package));
    return 0;
}
