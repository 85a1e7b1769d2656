#include "pkg/accelerator.h"

#include "base/text.h"

const struct accelerator_kind accelerators[ACCELERATOR_COUNT] = {
    [ACCELERATOR_NONE] = {.name = "none", "CPU", "cpu"},
    [ACCELERATOR_CUDA] = {CUDA_KEY, "CUDA", "cu", "kernels", "cuda, cudnn and cc",
                          dotted_parse_cuda},
    [ACCELERATOR_ROCM] = {ROCM_KEY, "ROCm", "rocm", "gfx", "rocm and gfx", dotted_parse_rocm},
    [ACCELERATOR_XPU] = {.name = XPU_KEY, "XPU", XPU_KEY},
};

enum accelerator accelerator_named(const char *name)
{
    EACH_OF(kind, accelerators)
        if (text_equal(kind->name, name))
            return (enum accelerator)(kind - accelerators);
    return ACCELERATOR_UNKNOWN;
}
