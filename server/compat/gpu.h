/* GPUs by name, and which code runs on them. */
#pragma once

#include "pkg/target.h"

/* Adds the compute capability of a GPU named as people do: "gtx-970", "NVIDIA A100". A name that
 * is unknown, or could mean several capabilities, is an error that lists what it could mean. */
MUST_CHECK bool gpu_capability(struct arena *arena, const char *name, struct targets *capabilities,
                               struct error *err);

/* Does code compiled for the target run on a GPU of that capability? */
bool gpu_runs(struct target code, int capability);

struct gpu_group {
    const char *capability; /* "8.6" */
    struct strings names;
};

struct gpu_groups LIST_OF(struct gpu_group);

/* Every known GPU, by ascending compute capability. */
struct gpu_groups gpu_all(struct arena *arena);
