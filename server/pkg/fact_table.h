/* Every fact, defined once. Its JSON, flag, row on a page, part of the OpenAPI document and
 * messages all come from its row. */
#pragma once

#include "base/text.h"
#include "pkg/accelerator.h"

#define LABEL_PREFIX "label."

/* Fit, taken apart; compat/fact_group.h says why. GROUP_ALL is for what bears on every group, or
 * on none. */
enum fact_group {
    GROUP_CUDA, /* and ROCm */
    GROUP_CUDNN,
    GROUP_GPU, /* its driver and torch too */
    GROUP_PYTHON,
    GROUP_PLATFORM,
    GROUP_REST, /* SIMD and labels */
    FIT_GROUP_COUNT,
    GROUP_ALL = FIT_GROUP_COUNT,
};

enum fact_form {
    FORM_WORD,   /* equal or not */
    FORM_DOTTED, /* compared to the precision that both have */
    FORM_LIST,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for the rows' sake */
struct fact_kind {
    const char *key;
    enum fact_form form;
    /* Gives the canonical value, or NULL; the message "expected.KEY" says what it takes. A fact
     * without it only serves the rules. */
    const char *(*parse)(struct arena *arena, const char *text);
    const char *help;
    const char *flag;       /* the placeholder of its flag, if an uploader can declare it */
    enum accelerator maker; /* if only a build for that has it */
    bool tells_twins;       /* a conflict in it makes two builds of one name twins */
    bool is_indexed;        /* in the table build_facts */
    bool is_of_wheels;      /* a bundle lacks it */
    bool keeps_case;
    unsigned read_by; /* a bit for each group whose judges read it */
    /* Facts that are worth nothing once an admin has overridden this one, with spaces between. */
    const char *outdates;
};

/* In the order to show. Labels are not among them. */
extern const struct fact_table LIST_OF(const struct fact_kind) fact_table;

/* NULL for a key that is no fact. All labels share one kind. */
const struct fact_kind *fact_kind_of(const char *key);

/* Its column `read_by`, in which labels differ. 0 for a key that is no fact. */
unsigned fact_readers(const char *key);

/* Is it a key of a build's JSON? */
bool fact_is_shown(const struct fact_kind *kind);

/* For a message: the keys that can be declared, or all that can be set. */
const char *fact_keys(struct arena *arena, bool declarable);

#define FACT_HIGHEST_SIMD "avx512"

/* From "sse2" = 0 upwards; -1 for a name that is not canonical. */
int fact_simd_rank(const char *name);
