/* A table's filters, made ready to be put to each row of the search index. Private to browse*.c. */
#pragma once

#include "registry/search/browse.h"
#include "registry/search/search_index.h"

/* Each fact group is a filter, and so are these. */
enum { FILTER_PROJECT = GROUP_COUNT, FILTER_STATUS, FILTER_SEARCH };

enum { ROW_FILTER_MAX_WORDS = 16, ROW_FILTER_FIRST_WORD = 16 };

/* A mark has a low bit for each filter that fails, and a high bit for each word that is found. */
struct row_filter {
    struct search_index *index;
    const struct browse_query *query;
    struct pairs given; /* for profiles_judge */
    struct strings words;
    struct strings name_words; /* the same, spelled as in project names */
    struct judgement *judgements[GROUP_COUNT];
    struct {
        int group;
        uint32_t *marks;    /* by profile */
    } telling[GROUP_COUNT]; /* the groups that have any mark */
    size_t telling_count;
    uint32_t status_marks[SHOWN_STATUS_COUNT];
    uint32_t all_words;
    bool has_featured;
    struct builds hashed; /* those whose SHA-256 the search begins */
};

/* The words that a search asks for. A file name falls into its parts. */
struct strings row_filter_words(struct arena *arena, const char *search);

MUST_CHECK bool row_filter_prepare(struct row_filter *filter, struct judge_context *ctx,
                                   struct search_index *index, const struct browse_query *query,
                                   struct arena *arena);

/* Is it left out unless it is asked for by name? */
bool row_filter_hides(const struct row_filter *filter, const struct search_project *project);

#define HEAVY (UINT64_C(1) << 48)

/* Hosted projects weigh most, by their count of builds. Of an upstream's, the count says only how
 * many Pythons they serve, and the frameworks are those with the largest wheels. Below 2 * HEAVY.
 */
uint64_t row_filter_weight(const struct search_project *project, size_t count);

uint32_t row_filter_mark_project(const struct row_filter *filter,
                                 const struct search_project *project);

/* A bit for each filter that the row fails. */
static inline uint32_t row_filter_failures(const struct row_filter *filter, uint32_t project_mark,
                                           const struct search_row *row)
{
    uint32_t mark = project_mark | filter->status_marks[row->shown_status];

    for (size_t i = 0; i < filter->telling_count; i++)
        mark |= filter->telling[i].marks[row->profiles[filter->telling[i].group]];
    EACH(build, filter->hashed)
        mark |= build->id == row->id ? filter->all_words : 0;
    if ((mark & filter->all_words) != filter->all_words)
        mark |= 1U << FILTER_SEARCH;
    return mark & ((1U << ROW_FILTER_FIRST_WORD) - 1);
}
