/* What a build runs on, and the one table of GPU makers. Their judges are in compat/fit_gpu.c. */
#pragma once

#include "pkg/dotted.h"

/* A maker's name is also the key of the fact, and of the selector, for its software's version.
 * Intel's builds have no such version. */
#define CUDA_KEY "cuda"
#define ROCM_KEY "rocm"
#define XPU_KEY "xpu"

enum accelerator {
    ACCELERATOR_UNKNOWN,
    ACCELERATOR_NONE, /* the CPU; the makers follow */
    ACCELERATOR_CUDA,
    ACCELERATOR_ROCM,
    ACCELERATOR_XPU,
    ACCELERATOR_COUNT,
};

#define EACH_MAKER(maker)                                                                          \
    for (enum accelerator maker = ACCELERATOR_NONE + 1; (maker) < ACCELERATOR_COUNT; (maker)++)

/* The row of the unknown one is all NULL. */
extern const struct accelerator_kind {
    const char *name; /* as stored and answered */
    const char *title;
    const char *channel_prefix;
    const char *target_fact;    /* which says what GPU code a build has */
    const char *declared_facts; /* in words, those that an uploader gives for it alone */
    struct dotted (*parse_version)(const char *text); /* NULL if its channels have none */
    /* Kinds of reason: why its build does not fit another maker, and a CPU build its GPUs. */
    const char *built_for, *beside_cpu;
} accelerators[ACCELERATOR_COUNT];

/* Unknown for NULL, and for any other name. */
enum accelerator accelerator_named(const char *name);

static inline bool accelerator_is_gpu(enum accelerator accelerator)
{
    return accelerator > ACCELERATOR_NONE;
}
