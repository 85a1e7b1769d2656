#include "pkg/accelerator.h"

#include "base/message.h"

const struct accelerator_kind accelerators[ACCELERATOR_COUNT] = {
    [ACCELERATOR_NONE] = {.name = "none", "CPU", "cpu"},
    [ACCELERATOR_CUDA] = {CUDA_KEY, "CUDA", "cu", "kernels", "cuda, cudnn and cc",
                          dotted_parse_cuda, SAID("reason.rocm"), SAID("reason.cpu")},
    [ACCELERATOR_ROCM] = {ROCM_KEY, "ROCm", "rocm", "gfx", "rocm and gfx", dotted_parse_rocm,
                          SAID("reason.cuda"), SAID("reason.cpu-beside-rocm")},
};

enum accelerator accelerator_named(const char *name)
{
    EACH_OF(kind, accelerators)
        if (text_equal(kind->name, name))
            return (enum accelerator)(kind - accelerators);
    return ACCELERATOR_UNKNOWN;
}
