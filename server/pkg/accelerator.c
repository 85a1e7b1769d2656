#include "pkg/accelerator.h"

#include "base/text.h"

const struct accelerator_kind accelerators[ACCELERATOR_COUNT] = {
    [ACCELERATOR_NONE] = {.name = "none", "CPU", "cpu"},
    [ACCELERATOR_CUDA] = {CUDA_KEY, "CUDA", "cu", "kernels", "cuda, cudnn and cc",
                          dotted_parse_cuda, "reason.cuda", "reason.cpu"},
    [ACCELERATOR_ROCM] = {ROCM_KEY, "ROCm", "rocm", "gfx", "rocm and gfx", dotted_parse_rocm,
                          "reason.rocm", "reason.cpu-beside-rocm"},
    [ACCELERATOR_XPU] = {.name = XPU_KEY,
                         "XPU",
                         XPU_KEY,
                         .built_for = "reason.xpu",
                         .beside_cpu = "reason.cpu-beside-xpu"},
};

enum accelerator accelerator_named(const char *name)
{
    EACH_OF(kind, accelerators)
        if (text_equal(kind->name, name))
            return (enum accelerator)(kind - accelerators);
    return ACCELERATOR_UNKNOWN;
}
