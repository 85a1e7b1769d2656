/* The distinct ways that builds are in each fact group, and what fit_judge has said of each.
 * A profile never changes, so an answer here goes stale only when the hosted torches do. */
#pragma once

#include "compat/fact_group.h"
#include "compat/fit.h"
#include "pkg/specifier.h"

/* The groups that decide fit, and four more. The keys of the last two are lists with spaces
 * between. */
enum {
    GROUP_VERSION = FIT_GROUP_COUNT,
    GROUP_BUILD_TAG,
    GROUP_ADVISORIES,
    GROUP_NEEDS,
    GROUP_COUNT
};

struct profile {
    const char *key; /* only for the last two groups */
    uint32_t number;
    const char *value; /* for a filter: CUDA, cuDNN, torch, Python, system or release; or NULL */
    const char *value_order; /* sorts values as versions; "" without a value */
    const char *order;       /* likewise, but finer */
    const char *words;       /* what a search finds, in lower case */
    const char *accelerator; /* or NULL */
    bool cpu_only, is_prerelease, is_unread;
    struct buffer example;    /* the first package that was like this, packed */
    struct siblings siblings; /* of that; without the torches */
};

struct profile_list {
    struct profile **items; /* by number */
    size_t count;
    struct classes classes;
};

struct profiles {
    struct arena arena;
    struct profile_list groups[GROUP_COUNT];
    struct arena judgement_arena;
    struct LIST_OF(struct judgement *) judgements;
    size_t judgement_bytes;
    const struct torch_builds
        *torches; /* that the reader sees; each such list has its own judgements */
};

/* A struct fit without its reasons. */
struct brief_fit {
    uint16_t known : 1, verdict : 3, rank : 3, kernels : 3, matching_labels : 6;
};

/* What some selectors make of the profiles of one group. */
struct judgement {
    int group;
    const char *key;
    const struct profile_list *profiles;
    const struct torch_builds *torches;
    struct selectors selectors;
    struct specifier versions;
    const char *advisory;
    struct brief_fit *outcomes; /* by number, each worked out when first asked for */
    uint16_t *drivers;          /* likewise, for judgement_oldest_driver; or NULL */
    size_t count;
};

/* Sets the number of its profile for each group, and adds those that are new. `advisories` has the
 * numbers of those that cover it, with spaces between. */
void profiles_add(struct profiles *profiles, const struct package *package,
                  struct siblings siblings, const char *advisories, uint32_t numbers[GROUP_COUNT]);

/* `given` holds selectors, and perhaps "versions" and "advisory"; those about other groups are
 * passed over. The result serves until the next profiles_add or profiles_trim. */
MUST_CHECK bool profiles_judge(struct profiles *profiles, int group, struct pairs given,
                               struct judgement **judgement, struct error *err);

struct brief_fit judgement_of(struct judgement *judgement, uint32_t number);

/* The first of `drivers` with which the profile keeps its verdict; NULL if any will do, or none is
 * known to. The judgement is of GROUP_GPU and names no driver, and `drivers` are the cuda_drivers
 * of the profile's system. */
const char *judgement_oldest_driver(struct profiles *profiles, struct judgement *judgement,
                                    uint32_t number, struct strings drivers);

/* Of the facts of its group. */
bool profile_has_fact(const struct profile *profile, const char *key);

/* What fit_judge would say of a build with these profiles, given a judgement for each group. */
struct brief_fit judgements_combine(struct judgement *const judgements[FIT_GROUP_COUNT],
                                    const uint32_t numbers[GROUP_COUNT]);

/* Forgets all judgements once they take too much memory. */
void profiles_trim(struct profiles *profiles);

/* Forgets the answers that went by `torches`, which are about to change. */
void profiles_forget_torches(struct profiles *profiles);

void profiles_release(struct profiles *profiles);
