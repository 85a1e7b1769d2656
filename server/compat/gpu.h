/* GPUs by name, and which code runs on them. */
#pragma once

#include "pkg/dotted.h"
#include "pkg/target.h"

/* Least able first. Most PCs have plain graphics, which count as no GPU. */
enum intel_gpu { INTEL_NONE, INTEL_PLAIN, INTEL_INTEGRATED, INTEL_CARD };

struct gpu {
    int capability;  /* if it is NVIDIA's, else 0 */
    const char *gfx; /* if it is AMD's, else NULL */
    enum intel_gpu intel;
};

/* A GPU as people name it: "gtx-970", "NVIDIA A100", "rx 7900 xtx", "gfx90a", "arc-a770". A name
 * that is unknown, or could mean several kinds, is an error that lists what it could mean. */
MUST_CHECK bool gpu_named(struct arena *arena, const char *name, struct gpu *gpu,
                          struct error *err);

/* In lower case, without the signs of trade marks. */
char *gpu_name_unmarked(struct arena *arena, const char *name);

/* As the table spells it; INTEL_NONE for any other word. */
enum intel_gpu gpu_intel_kind(const char *word);

/* Is it a GPU's whole name, and no beginning of the name of another kind? */
bool gpu_name_is_whole(struct arena *arena, const char *name);

/* Does code compiled for the target run on a GPU of that capability? */
bool gpu_runs(struct target code, int capability);

/* The first and the last CUDA that compile for it. Either is unknown if there is none. */
struct dotted gpu_first_cuda(int capability);
struct dotted gpu_last_cuda(int capability);

/* Does AMD code for that target run on the GPU? Unknown if it states a setting that `gpu` omits. */
enum answer gpu_runs_gfx(const char *code, const char *gpu);

bool gpu_is_integrated(const char *gfx);

struct gpu_group {
    const char *capability; /* "8.6" */
    struct strings names;
};

struct gpu_groups LIST_OF(struct gpu_group);

/* Every known GPU of NVIDIA's, by ascending compute capability. */
struct gpu_groups gpu_all(struct arena *arena);

/* The names of AMD's and Intel's. */
struct strings gpu_all_of_others(struct arena *arena);
