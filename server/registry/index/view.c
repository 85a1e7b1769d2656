#include "registry/index/view.h"

/* A yank plays no part here, so that a pinned name keeps its bytes. */
static bool is_better_twin(const struct entry *one, const struct entry *other)
{
    if (!one->offer.alarm != !other->offer.alarm)
        return !one->offer.alarm;
    if (fit_compare(&one->fit, &other->fit))
        return fit_compare(&one->fit, &other->fit) < 0;
    if (one->fit.matching_labels != other->fit.matching_labels)
        return one->fit.matching_labels > other->fit.matching_labels;
    return one->build->id < other->build->id;
}

/* The best twin of each name, in the order in which the names first come. */
static struct entries best_twins(struct arena *arena, struct entries judged)
{
    struct map places = {.arena = arena};
    struct entries best = {0};

    EACH(entry, judged) {
        if (!view_admits(entry))
            continue;
        size_t *place = map_at(&places, entry->build->identity, sizeof *place);
        if (!*place) {
            PUSH(arena, best, *entry);
            *place = best.count;
        } else if (best.items && is_better_twin(entry, &best.items[*place - 1])) {
            best.items[*place - 1] = *entry;
        }
    }
    return best;
}

/* For each set of tags, the stable file with the lowest build tag. */
static void find_lowest_stable(struct entries candidates, struct map *lowest)
{
    EACH(entry, candidates) {
        if (!offer_recommends(entry->offer.status))
            continue;
        const struct filename *name = &entry->build->package.name,
                              **known = map_at(lowest, filename_tags(lowest->arena, name),
                                               sizeof(struct filename *));
        if (!*known || filename_compare_build_tags(name->build_tag, (*known)->build_tag) < 0)
            *known = name;
    }
}

/* Under a pin, uv ranks a version's files without regard to yanks. */
static bool would_outrank_stable(const struct filename *yanked, const struct map *lowest)
{
    const struct filename **stable = map_find(lowest, filename_tags(lowest->arena, yanked));

    return stable && filename_compare_build_tags(yanked->build_tag, (*stable)->build_tag) >= 0;
}

bool view_admits(const struct entry *entry)
{
    return entry->fit.verdict != VERDICT_NO && entry->offer.is_listed;
}

static bool has_yanked(struct entries version)
{
    EACH(entry, version)
        if (entry->offer.yanked)
            return true;
    return false;
}

static void list_version(struct arena *arena, struct entries version, struct entries *listed)
{
    AUTO_ARENA struct arena scratch = {0};
    struct entries candidates = version.count > 1 ? best_twins(&scratch, version) : version;
    struct map lowest = {.arena = &scratch};

    if (has_yanked(candidates))
        find_lowest_stable(candidates, &lowest);
    EACH(entry, candidates)
        if (view_admits(entry)
            && !(entry->offer.yanked && would_outrank_stable(&entry->build->package.name, &lowest)))
            PUSH(arena, *listed, *entry);
}

/* Could a better fit with a lower local version keep it out of the view? */
static bool may_pass_over(const struct selectors *selectors, const struct entry *entry)
{
    return (selectors->names_gpu || selectors->torch.release.count)
           && entry->build->package.name.version.local
           && fit_compare(&entry->fit, &(struct fit){0}) > 0;
}

/* Installers take the highest local version, and compare +cu92 and +cu121 as text. So one goes if
 * a stable file below it, of the same release and tags, fits better. */
static void drop_misleading(const struct selectors *selectors, struct entries *listed)
{
    AUTO_ARENA struct arena scratch = {0};
    struct map best = {.arena = &scratch};
    size_t kept = 0;
    bool any = false;

    EACH(entry, *listed)
        any |= may_pass_over(selectors, entry);
    for (size_t i = 0; any && i < listed->count; i++) {
        struct entry entry = listed->items[i];
        const struct filename *name = &entry.build->package.name;
        struct version release = version_public(&name->version);
        struct entry *below = map_at(&best,
                                     text_format(&scratch, "%s %s", version_key(&scratch, &release),
                                                 filename_tags(&scratch, name)),
                                     sizeof *below);
        int order = below->build ? fit_compare(&entry.fit, &below->fit) : -1;
        if (order > 0 && may_pass_over(selectors, &entry)
            && !text_equal(below->build->version_key, entry.build->version_key))
            continue;
        if (order < 0 && offer_recommends(entry.offer.status))
            *below = entry;
        listed->items[kept++] = entry;
    }
    listed->count = any ? kept : listed->count;
}

bool view_list(struct judge_context *ctx, struct arena *arena, const struct selectors *selectors,
               struct builds builds, struct entries *listed)
{
    struct entries judged;
    size_t start = 0;

    *listed = (struct entries){0};
    if (!judge_context_judge_all(ctx, arena, selectors, builds, &judged))
        return false;
    for (size_t end = 1; end <= judged.count; end++) {
        if (end < judged.count
            && text_equal(builds.items[end].version_key, builds.items[start].version_key))
            continue;
        list_version(arena, (struct entries){judged.items + start, end - start}, listed);
        start = end;
    }
    drop_misleading(selectors, listed);
    return true;
}
