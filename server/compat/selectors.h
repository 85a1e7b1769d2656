/* The one vocabulary that narrows index paths, the table and the API. */
#pragma once

#include "base/pairs.h"
#include "compat/gpu.h"
#include "pkg/platform.h"
#include "pkg/python.h"
#include "pkg/target.h"
#include "pkg/torch.h"

enum { SELECTORS_MAX = 32 };

/* All zeros selects everything. */
struct selectors {
    struct pairs given;          /* in canonical spelling */
    bool names_gpu;              /* of any maker, or its software */
    bool lacks_gpu;              /* gpu=none, or nothing but plain graphics */
    bool says_none;              /* the former */
    struct targets capabilities; /* from cc and gpu */
    struct strings gfx;          /* from gfx and gpu */
    enum intel_gpu intel;        /* the ablest, from gpu */
    struct torch torch;          /* its release is unknown unless it is given */
    struct python python;        /* from python or, failing that, abi */
};

/* Adds one. An unknown key or value, or a second value for a key, is an error that names it. */
MUST_CHECK bool selectors_add(struct arena *arena, struct selectors *selectors, const char *key,
                              const char *value, struct error *err);

/* Adds decoded path segments: "cuda=9.0", or a short form such as "cu90". */
MUST_CHECK bool selectors_add_path(struct arena *arena, struct selectors *selectors,
                                   struct strings segments, struct error *err);

/* Adds query parameters. Empty ones, as forms send, are passed over. */
MUST_CHECK bool selectors_add_query(struct arena *arena, struct selectors *selectors,
                                    struct pairs query, struct error *err);

/* The canonical value, or NULL. */
static inline const char *selectors_get(const struct selectors *selectors, const char *key)
{
    return pairs_get(selectors->given, key);
}

/* Does it name GPUs of that maker? Beside another's, Intel's integrated graphics do not count. */
static inline bool selectors_have_gpus(const struct selectors *selectors, enum accelerator maker)
{
    if (maker == ACCELERATOR_CUDA)
        return selectors->capabilities.count;
    if (maker == ACCELERATOR_ROCM)
        return selectors->gfx.count;
    if (selectors->intel == INTEL_INTEGRATED)
        return !selectors->capabilities.count && !selectors->gfx.count;
    return selectors->intel == INTEL_CARD;
}

/* Does it name GPUs, and only a processor's own? */
bool selectors_have_only_integrated(const struct selectors *selectors);

static inline struct dotted selectors_version(const struct selectors *selectors, const char *key)
{
    return dotted_parse(selectors_get(selectors, key));
}

/* The view's path: "/cu90/gpu=gtx-970/simple/". */
const char *selectors_index_path(struct arena *arena, const struct selectors *selectors);
