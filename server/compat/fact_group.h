/* Fit, taken apart. Each selector looks at one group of a build's facts, and the worst answer
 * counts. So fit_judge, asked about one group, gives one answer for all builds that are alike in
 * that group, and a long list needs few judgements. */
#pragma once

#include "base/map.h"
#include "compat/selector_table.h"

/* The selectors that look at the group, those that their judges consult, and "fit". */
struct pairs fact_group_selectors(struct arena *arena, enum fact_group group, struct pairs given);

/* The first that has it; it must be a fact that fit_judge reads. */
enum fact_group fact_group_of_fact(const char *key);

/* A bit for each group that the selectors look at. */
unsigned fact_groups_asked(struct pairs given);

/* The package with only the facts of the group, and without their sources. */
struct package fact_group_package(struct arena *arena, enum fact_group group,
                                  const struct package *package);

/* What a build's class keys are made from. It borrows the package. */
struct class_key_parts {
    const struct package *package;
    struct siblings siblings;
    unsigned *readers; /* of each fact */
    int notes_row;
    bool is_extension;
};

struct class_key_parts fact_group_key_parts(struct arena *arena, const struct package *package,
                                            struct siblings siblings);

/* Equal for builds that are alike in the groups, given as bits. It must cover all that fit_judge
 * reads for their selectors, but for the hosted torches and the reference tables;
 * tests/unit/test_browse.c compares the two. */
const char *fact_group_class_key(struct arena *arena, unsigned groups,
                                 const struct class_key_parts *parts);

/* Builds that have the same key. Start with an arena for the map. */
struct classes {
    struct map numbers;
    uint32_t count;
};

/* Puts a build into the class of its key, and gives that class's number. They count from 0. */
uint32_t fact_group_classify(struct classes *classes, const char *key);
