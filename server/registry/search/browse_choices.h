/* Counting, for each value of each filter, the builds that the table would then show. Private to
 * browse*.c. */
#pragma once

#include "registry/search/row_filter.h"

/* Builds that are alike in the groups up to GROUP_GPU. */
struct gpu_kind {
    uint32_t profiles[GROUP_GPU + 1], count;
    struct gpu_kind *next;
};

/* For each filter, the builds that pass all the others. */
struct choice_counts {
    const struct row_filter *filter;
    uint32_t *by_profile[GROUP_COUNT]; /* NULL for a group that offers no choices */
    uint32_t *by_project;
    /* By the profile of GROUP_GPU, those that pass all but these groups, whose judges consult each
     * other's selectors. NULL if no filter makes them do so. */
    struct gpu_kind **kinds;
    struct arena *arena;
    uint32_t by_status[SHOWN_STATUS_COUNT];
};

void choices_begin(struct choice_counts *counted, const struct row_filter *filter,
                   struct arena *arena);

/* `failures` is from row_filter_failures. */
void choices_count(struct choice_counts *counted, size_t project, const struct search_row *row,
                   uint32_t failures);

void choices_finish(const struct choice_counts *counted, struct judge_context *ctx,
                    struct browse_page *page);

/* The distinct values of a group among the profiles that have a count, in ascending order. */
struct strings choices_values(struct arena *arena, const struct profile_list *profiles,
                              const uint32_t *counts);

/* Each compute capability that some GPU has, in ascending order. */
struct strings choices_capabilities(struct arena *arena);
