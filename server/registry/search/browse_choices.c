#include "registry/search/browse_choices.h"

#include "base/shortlist.h"
#include "compat/gpu.h"

static const int counted_groups[] = {GROUP_CUDA,     GROUP_CUDNN,   GROUP_GPU,       GROUP_PYTHON,
                                     GROUP_PLATFORM, GROUP_VERSION, GROUP_ADVISORIES};

void choices_begin(struct choice_counts *counted, const struct row_filter *filter,
                   struct arena *arena)
{
    const struct search_index *index = filter->index;

    *counted = (struct choice_counts){
        .filter = filter,
        .by_project = arena_alloc(arena, index->projects.count * sizeof(uint32_t))};
    EACH_OF(group, counted_groups)
        counted->by_profile[*group] =
            arena_alloc(arena, index->profiles.groups[*group].count * sizeof(uint32_t));
}

void choices_count(struct choice_counts *counted, size_t project, const struct search_row *row,
                   uint32_t failures)
{
    int failed = failures ? __builtin_ctz(failures) : -1;

    if (!failures)
        EACH_OF(group, counted_groups)
            counted->by_profile[*group][row->profiles[*group]]++;
    else if (failed < GROUP_COUNT && counted->by_profile[failed])
        counted->by_profile[failed][row->profiles[failed]]++;
    counted->by_project[project] += !failures || failed == FILTER_PROJECT;
    counted->by_status[row->shown_status] += !failures || failed == FILTER_STATUS;
}

static int compare_values(const void *left, const void *right)
{
    return strcmp((*(const struct profile *const *)left)->value_order,
                  (*(const struct profile *const *)right)->value_order);
}

static struct profile_list sort_present(struct arena *arena, const struct profile_list *profiles,
                                        const uint32_t *counts)
{
    struct profile_list present = {0};

    for (size_t i = 0; i < profiles->count; i++)
        if (counts[i] && profiles->items[i]->value)
            PUSH(arena, present, profiles->items[i]);
    SORT(present, compare_values);
    return present;
}

struct strings choices_values(struct arena *arena, const struct profile_list *profiles,
                              const uint32_t *counts)
{
    struct profile_list present = sort_present(arena, profiles, counts);
    struct strings values = {0};

    for (size_t i = 0; i < present.count; i++)
        if (!i || compare_values(&present.items[i - 1], &present.items[i]) != 0)
            PUSH(arena, values, text_copy(arena, present.items[i]->value));
    return values;
}

struct strings choices_capabilities(struct arena *arena)
{
    struct gpu_groups groups = gpu_all(arena);
    struct strings values = {0};

    EACH(group, groups)
        PUSH(arena, values, group->capability);
    return values;
}

/* Asks what `key=VALUE`, in place of the filters `replaced`, makes of the counted profiles. */
static void count_by_judging(const struct choice_counts *counted, struct arena *arena, int group,
                             const char *key, const char *replaced, struct strings values,
                             struct browse_choices *choices)
{
    const char *chosen = pairs_get(counted->filter->given, key);
    const uint32_t *counts = counted->by_profile[group];

    if (values.count > BROWSE_MAX_CHOICES)
        values.count = BROWSE_MAX_CHOICES;
    if (chosen)
        strings_add(arena, &values, chosen);
    EACH_STRING(value, values) {
        AUTO_ARENA struct arena scratch = {0};
        struct pairs given = pairs_without(&scratch, counted->filter->given, replaced);
        struct browse_choice choice = {value, .chosen = text_equal(value, chosen)};
        struct judgement *judgement;
        struct error refusal;
        pairs_add(&scratch, &given, key, value);
        /* An odd tag, such as cp40, gives a value that cannot be chosen. */
        if (!profiles_judge(&counted->filter->index->profiles, group, given, &judgement, &refusal))
            continue;
        for (uint32_t i = 0; i < judgement->count; i++) {
            enum verdict verdict = counts[i] ? judgement_of(judgement, i).verdict : VERDICT_NO;
            choice.count += verdict != VERDICT_NO ? counts[i] : 0;
            choice.unknown += verdict == VERDICT_UNKNOWN ? counts[i] : 0;
        }
        PUSH(arena, *choices, choice);
    }
}

static void count_selector(const struct choice_counts *counted, struct arena *arena, int group,
                           const char *key, bool newest_first, struct browse_choices *choices)
{
    struct strings values = choices_values(arena, &counted->filter->index->profiles.groups[group],
                                           counted->by_profile[group]);

    for (size_t i = 0; newest_first && i < values.count / 2; i++) {
        const char *older = values.items[i];
        values.items[i] = values.items[values.count - 1 - i];
        values.items[values.count - 1 - i] = older;
    }
    count_by_judging(counted, arena, group, key, key, values, choices);
}

static struct strings accelerators_present(const struct choice_counts *counted, struct arena *arena)
{
    const struct profile_list *profiles = &counted->filter->index->profiles.groups[GROUP_CUDA];
    struct strings values = {0};

    for (size_t i = 0; i < profiles->count; i++)
        if (counted->by_profile[GROUP_CUDA][i] && profiles->items[i]->accelerator)
            strings_add(arena, &values, text_copy(arena, profiles->items[i]->accelerator));
    strings_sort(values);
    return values;
}

static void count_versions(const struct choice_counts *counted, struct arena *arena,
                           struct browse_choices *choices)
{
    const uint32_t *counts = counted->by_profile[GROUP_VERSION];
    const struct row_filter *filter = counted->filter;
    const char *chosen = filter->query->version;
    struct profile_list present =
        sort_present(arena, &filter->index->profiles.groups[GROUP_VERSION], counts);
    struct browse_choice typed = {chosen, .chosen = true};

    for (size_t i = present.count; i--;) {
        const struct profile *profile = present.items[i];
        bool is_new =
            i + 1 == present.count || compare_values(&profile, &present.items[i + 1]) != 0;
        if (is_new)
            PUSH(arena, *choices,
                 {text_copy(arena, profile->value), .chosen = text_equal(profile->value, chosen)});
        choices->items[choices->count - 1].count += counts[profile->number];
        if (judgement_of(filter->judgements[GROUP_VERSION], profile->number).verdict != VERDICT_NO)
            typed.count += counts[profile->number];
    }
    if (choices->count > BROWSE_MAX_CHOICES)
        choices->count = BROWSE_MAX_CHOICES;
    EACH(choice, *choices)
        if (choice->chosen)
            return;
    if (chosen)
        PUSH(arena, *choices, typed);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct browse_choice *)left)->value,
                  ((const struct browse_choice *)right)->value);
}

static int compare_importance(const void *left, const void *right, UNUSED void *context)
{
    const struct browse_choice *one = left, *other = right;

    if (one->chosen != other->chosen)
        return one->chosen ? -1 : 1;
    return one->count != other->count ? COMPARE(other->count, one->count)
                                      : compare_names(one, other);
}

static void count_projects(const struct choice_counts *counted, struct arena *arena,
                           struct browse_choices *choices)
{
    const struct search_index *index = counted->filter->index;
    const char *chosen = counted->filter->query->project;
    struct shortlist largest = {.arena = arena,
                                .item_size = sizeof *choices->items,
                                .most = BROWSE_MAX_CHOICES,
                                .compare = compare_importance};

    EACH(project, index->projects) {
        struct browse_choice choice = {project->name,
                                       counted->by_project[project - index->projects.items],
                                       .chosen = text_equal(project->name, chosen)};
        if (choice.count || choice.chosen)
            shortlist_offer(&largest, &choice);
    }
    if (chosen && !search_index_find(index, chosen))
        shortlist_offer(&largest, &(struct browse_choice){chosen, .chosen = true});
    choices->items = shortlist_finish(&largest);
    choices->count = largest.count;
    EACH(choice, *choices)
        choice->value = text_copy(arena, choice->value);
    SORT(*choices, compare_names);
}

static void count_advisories(const struct choice_counts *counted, struct arena *arena,
                             struct advisories advisories, struct browse_choices *choices)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct profile_list *profiles =
        &counted->filter->index->profiles.groups[GROUP_ADVISORIES];
    const uint32_t *counts = counted->by_profile[GROUP_ADVISORIES];
    struct map covered = {.arena = &scratch};

    for (size_t i = 0; i < profiles->count; i++) {
        EACH_PIECE(number, &scratch, counts[i] ? profiles->items[i]->key : "", " ")
            *(size_t *)map_at(&covered, number, sizeof(size_t)) += counts[i];
    }
    EACH(advisory, advisories) {
        const char *number = text_format(arena, "%lld", (long long)advisory->id);
        PUSH(arena, *choices,
             {number, *(size_t *)map_at(&covered, number, sizeof(size_t)),
              .chosen = text_equal(number, pairs_get(counted->filter->given, "advisory"))});
    }
}

void choices_finish(const struct choice_counts *counted, struct judge_context *ctx,
                    struct browse_page *page)
{
    const struct browse_query *query = counted->filter->query;
    struct arena *arena = ctx->op->arena;

    count_projects(counted, arena, &page->project);
    if (query->project)
        count_versions(counted, arena, &page->version);
    for (int status = 0; status < SHOWN_STATUS_COUNT; status++) {
        const char *name = search_status_name(status);
        struct browse_choice choice = {name, counted->by_status[status],
                                       .chosen = text_equal(name, query->status)};
        if (status < STATUS_QUARANTINED || choice.count || choice.chosen)
            PUSH(arena, page->status, choice);
    }
    count_by_judging(counted, arena, GROUP_CUDA, "accelerator", "accelerator",
                     accelerators_present(counted, arena), &page->accelerator);
    count_selector(counted, arena, GROUP_CUDA, CUDA_KEY, true, &page->cuda);
    count_selector(counted, arena, GROUP_CUDNN, "cudnn", true, &page->cudnn);
    count_by_judging(counted, arena, GROUP_GPU, "cc", "cc gpu", choices_capabilities(arena),
                     &page->cc);
    count_selector(counted, arena, GROUP_GPU, "torch", true, &page->torch);
    count_selector(counted, arena, GROUP_PYTHON, "python", true, &page->python);
    count_selector(counted, arena, GROUP_PLATFORM, "platform", false, &page->platform);
    count_advisories(counted, arena, ctx->advisories, &page->advisory);
}
