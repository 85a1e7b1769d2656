/* What pasted output says about a machine: nvidia-smi in its forms, nvcc, deviceQuery, cuda-smi,
 * system_profiler, CUDA's version files, cudnn.h, TensorFlow's log and build configuration, a bare
 * GPU name, and selectors. They may be mixed, and other lines are passed over. */
#pragma once

#include "compat/selectors.h"

struct machine_gpu {
    const char *name; /* or NULL */
    int capability;   /* 0 if it cannot be told */
};

struct machine {
    struct LIST_OF(struct machine_gpu) gpus;
    struct selectors selectors;
    struct strings questions; /* what must be answered before a build can be chosen */
};

/* Fails only for a selector that is mistyped. */
MUST_CHECK bool machine_text_read(struct arena *arena, const char *text, struct machine *machine,
                                  struct error *err);
