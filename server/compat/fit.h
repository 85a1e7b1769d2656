/* The one function that decides whether a build fits a machine. */
#pragma once

#include "compat/selectors.h"
#include "compat/torch_builds.h"

/* Best first. */
enum verdict { VERDICT_YES, VERDICT_JIT, VERDICT_PARTLY, VERDICT_UNKNOWN, VERDICT_NO };

struct fit {
    enum verdict verdict; /* the worst answer of any selector */
    enum verdict
        rank; /* likewise, but without an unknown from SIMD, the system's libraries or the driver */
    enum verdict kernels; /* about its GPU code alone, which orders builds of one rank */
    int matching_labels;
    unsigned failing;       /* a bit for each fact group that says no */
    const char *objection;  /* the first reason that does; or NULL */
    struct strings reasons; /* a message for each answer that is not a plain yes */
    /* If the driver is too old: the CUDA that it must accept and, if known, its least version. */
    const char *needed_cuda, *needed_driver;
};

/* What else is hosted that bears on a build. All zeros is nothing. */
struct siblings {
    unsigned makers; /* a bit for each whose builds its project has for its platform */
    bool has_cpu;    /* and a CPU build of its release, for its Python too */
    struct torch_builds torches;
};

struct fit fit_judge(struct arena *arena, const struct selectors *selectors,
                     const struct package *package, struct siblings siblings);

/* The same by the selectors of some fact groups alone, with a bit for each. */
struct fit fit_judge_groups(struct arena *arena, const struct selectors *selectors,
                            const struct package *package, struct siblings siblings,
                            unsigned groups);

/* Does it suit the machine's Python and system, and fail only on the rest? */
bool fit_fails_on_gpu(const struct fit *fit);

/* Below 0 if the left is the better: by rank, and then by kernels. */
int fit_compare(const struct fit *left, const struct fit *right);

const char *verdict_name(enum verdict verdict);

/* VERDICT_NO for a name that is none. */
enum verdict verdict_named(const char *name);
