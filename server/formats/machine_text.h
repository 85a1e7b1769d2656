/* What pasted output says about a machine: nvidia-smi in its forms, nvcc, deviceQuery, cuda-smi,
 * system_profiler, CUDA's version files, cudnn.h, TensorFlow's log and build configuration,
 * reports such as torch's collect_env, AMD's and Intel's tools, lists of packages, a bare GPU name,
 * and selectors. They may be mixed, and other lines are passed over. */
#pragma once

#include "compat/gpu.h"
#include "compat/selectors.h"

struct machine_gpu {
    const char *name; /* or NULL */
    struct gpu kind;  /* zeros if it cannot be told */
};

struct machine {
    struct LIST_OF(struct machine_gpu) gpus;
    struct selectors selectors;
    bool has_torch_installed; /* the selector torch was read from a tool's output, not typed */
    struct strings questions; /* what must be answered before a build can be chosen */
};

/* Fails only for a selector that is mistyped. */
MUST_CHECK bool machine_text_read(struct arena *arena, const char *text, struct machine *machine,
                                  struct error *err);

/* Selectors that the machine lacks, and on which all signs in its text agree. They are too weak
 * for a match or a stack that nobody looks at. */
struct pairs machine_text_implied(struct arena *arena, const char *text,
                                  const struct machine *machine);

/* The same machine without its GPU. False unless that is a processor's own graphics, which the
 * system lists whether or not any build has code for them. */
MUST_CHECK bool machine_on_cpu(struct arena *arena, const struct machine *machine,
                               struct machine *on_cpu);
