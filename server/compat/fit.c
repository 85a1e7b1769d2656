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

/* A name and metadata hold no GPU code and no symbols. A table or an admin can tell the former. */
static void judge_unread(struct judge *judge)
{
    judge->group = GROUP_GPU;
    if (!judge_fact(judge, "unread") || judge->fit.verdict == VERDICT_NO)
        return;
    bool is_told = judge_fact(judge, "sass") || judge_fact(judge, "gfx")
                   || text_equal(judge_fact(judge, "accelerator"), "none");
    if (!is_told || torch_is_extension(judge->package))
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.unread"));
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
    bool asks_gpu = asked & groups & 1U << GROUP_GPU;

    for (int group = GROUP_CUDA; alternatives.count && group <= GROUP_GPU; group++) {
        if (group == GROUP_CUDNN || !(asked & groups & 1U << group))
            continue;
        judge.group = group;
        judge_alternatives(&judge, loadable(&judge, alternatives), 1U << group);
        groups &= ~(1U << group);
    }
    run_judges(&judge, groups & ~(1U << GROUP_ALL));
    if (asks_gpu)
        judge_unread(&judge);
    run_judges(&judge, 1U << GROUP_ALL);
    return judge.fit;
}

struct fit fit_judge(struct arena *arena, const struct selectors *selectors,
                     const struct package *package, struct siblings siblings)
{
    return fit_judge_groups(arena, selectors, package, siblings, ~0U);
}

bool fit_fails_on_gpu(const struct fit *fit)
{
    return fit->verdict == VERDICT_NO
           && !(fit->failing & (1U << GROUP_PYTHON | 1U << GROUP_PLATFORM));
}

int fit_compare(const struct fit *left, const struct fit *right)
{
    return left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                     : COMPARE(left->kernels, right->kernels);
}
