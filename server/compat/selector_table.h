/* Every selector, defined once. fit_judge, the fact groups, advisories' conditions and their flags,
 * the OpenAPI document and the messages all come from these rows. */
#pragma once

#include "compat/judge.h"

/* The selectors of other groups that its judges read, with spaces between. */
extern const char *const fact_group_consults[FIT_GROUP_COUNT];

/* What the key means in an advisory: the build's fact of that name, or a machine that it fits. */
enum condition { CONDITION_NONE, CONDITION_FACT, CONDITION_MACHINE };

struct selector_kind {
    const char *key;
    enum fact_group group;
    judging *judge; /* neighbours may share one, which then runs once */
    const char *help;
    /* Gives the canonical spelling of lower-case text, or NULL. Without it, that of the fact. */
    const char *(*spell)(struct arena *arena, const char *text);
    enum condition condition;
    bool names_gpu; /* whatever its value */
};

/* In the order of their reasons. */
extern const struct selector_table LIST_OF(const struct selector_kind) selector_table;

/* NULL for a key that is no selector. The key of the labels' row is LABEL_PREFIX. */
const struct selector_kind *selector_kind_of(const char *key);

/* For a message: all keys, or those that can be conditions. */
const char *selector_keys(struct arena *arena, bool conditions);
