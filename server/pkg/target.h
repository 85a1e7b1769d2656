/* What GPU code was compiled for: SASS or PTX, for a compute capability. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "pkg/dotted.h"

struct target {
    bool ptx;
    int capability; /* 86 is 8.6, 120 is 12.0 */
    char suffix;    /* 'a', 'f' or 0 */
};

/* A set, kept in order. */
struct targets LIST_OF(struct target);

/* Reads a list in the usual spellings: "5.2, sm_61 compute_70;9.0a;8.6+PTX". It adds to `targets`.
 */
MUST_CHECK bool targets_parse(struct arena *arena, const char *text, struct targets *targets,
                              struct error *err);

/* One word of such a list, in lower case. */
MUST_CHECK bool targets_add_word(struct arena *arena, const char *word, struct targets *targets);

void targets_add(struct arena *arena, struct targets *targets, struct target target);
bool targets_contain(struct targets targets, struct target target);
bool targets_equal(struct targets left, struct targets right);

/* The SASS or the PTX among them, as in "9.0a". */
struct strings targets_of_kind(struct arena *arena, struct targets targets, bool ptx);

/* All of them, as in "sm_52,compute_61", which targets_parse reads. */
const char *targets_text(struct arena *arena, struct targets targets);

/* 86 as "8.6". */
const char *target_capability_text(struct arena *arena, int capability);

/* 8.6 as 86. */
int target_capability_of(struct dotted number);
