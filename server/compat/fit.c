#include "compat/fit.h"

#include "compat/fact_group.h"
#include "compat/selector_table.h"
#include "pkg/alternatives.h"

/* Runs the judges of the given selectors that belong to these fact groups. */
static void run_judges(struct judge *judge, unsigned groups)
{
    judging *last = NULL;
    uint64_t given = 0;

    EACH(selector, judge->selectors->given)
        given |= 1ULL << (selector_kind_of(selector->key) - selector_table.items);
    EACH(kind, selector_table)
        if (given >> (kind - selector_table.items) & 1 && groups >> kind->group & 1 && kind->judge
            && kind->judge != last) {
            judge->group = kind->group;
            (last = kind->judge)(judge);
        }
}

/* Would the wheel load this one, as far as the selectors tell? */
static bool may_be_loaded(const struct selectors *asked, struct channel channel)
{
    struct dotted version = selectors_version(asked, accelerators[channel.accelerator].name);

    return channels_agree(channel, asked->torch.channel)
           && dotted_compare(version, channel.version) == 0;
}

/* Of two that fail, the one that got as far as its kernels has the more telling reasons. */
static bool is_better(const struct fit *one, const struct fit *other)
{
    if (one->rank == VERDICT_NO && other->rank == VERDICT_NO)
        return one->kernels > other->kernels;
    return fit_compare(one, other) ? fit_compare(one, other) < 0 : one->verdict < other->verdict;
}

/* Where none is for the very channel, only the project's loader knows what happens. */
static struct alternatives loadable(struct judge *judge, struct alternatives alternatives)
{
    struct channel channel = judge->selectors->torch.channel;

    EACH(alternative, alternatives)
        if (channels_agree(alternative->channel, channel))
            return alternatives;
    if (judge->notes.needs_same_channel)
        return alternatives;

    struct alternatives nearest = alternatives_nearest(judge->arena, alternatives, channel);
    if (nearest.count && !judge->notes.loads_nearest)
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.nearest-alternative"));
    return nearest;
}

static void judge_alternatives(struct judge *judge, struct alternatives alternatives,
                               unsigned group)
{
    struct fit best = {0};
    bool any = false;

    EACH(alternative, alternatives) {
        struct package package = *judge->package;
        struct judge trial = *judge;
        if (!may_be_loaded(judge->selectors, alternative->channel))
            continue;
        package.facts = alternative_facts(judge->arena, package.facts, *alternative);
        trial.fit = (struct fit){0};
        trial.package = &package;
        trial.alternative = alternative->channel;
        run_judges(&trial, group);
        if (!any || is_better(&trial.fit, &best))
            best = trial.fit;
        any = true;
    }
    if (any)
        judge_adopt(judge, &best);
    else
        judge_say(judge, VERDICT_NO, SAID("reason.no-alternative"));
}

struct fit fit_judge_groups(struct arena *arena, const struct selectors *selectors,
                            const struct package *package, struct siblings siblings,
                            unsigned groups)
{
    struct judge judge = {arena,
                          selectors,
                          package,
                          siblings,
                          platform_tags_system(package->name.platform),
                          project_notes_of(&package->name),
                          .fit = {0}};
    struct alternatives alternatives = alternatives_of(arena, package->facts);
    unsigned asked = fact_groups_asked(selectors->given);

    for (int group = GROUP_CUDA; alternatives.count && group <= GROUP_GPU; group++) {
        if (group == GROUP_CUDNN || !(asked & groups & 1U << group))
            continue;
        judge_alternatives(&judge, loadable(&judge, alternatives), 1U << group);
        groups &= ~(1U << group);
    }
    run_judges(&judge, groups | 1U << GROUP_ALL);
    return judge.fit;
}

struct fit fit_judge(struct arena *arena, const struct selectors *selectors,
                     const struct package *package, struct siblings siblings)
{
    return fit_judge_groups(arena, selectors, package, siblings, ~0U);
}

int fit_compare(const struct fit *left, const struct fit *right)
{
    return left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                     : COMPARE(left->kernels, right->kernels);
}
