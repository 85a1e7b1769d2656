/* The one function that decides whether a build fits a machine. */
#pragma once

#include "compat/selectors.h"
#include "pkg/package.h"

/* Best first. */
enum verdict { VERDICT_YES, VERDICT_JIT, VERDICT_PARTLY, VERDICT_UNKNOWN, VERDICT_NO };

struct fit {
    enum verdict verdict; /* the worst answer of any selector */
    enum verdict rank; /* likewise, but without an unknown from SIMD, glibc, macOS or the driver */
    int matching_labels;
    struct strings reasons; /* a message for each answer that is not a plain yes */
};

/* `cuda_platforms` holds the platform tags of the project's CUDA builds. */
struct fit fit_judge(struct arena *arena, const struct selectors *selectors,
                     const struct package *package, struct strings cuda_platforms);

const char *verdict_name(enum verdict verdict);

/* VERDICT_NO for a name that is none. */
enum verdict verdict_named(const char *name);
