/* What the name of a shared library says: who supplies it, and for which CUDA or cuDNN. */
#pragma once

#include "pkg/accelerator.h"

enum library_group {
    LIBRARY_OTHER,
    LIBRARY_SYSTEM, /* comes with the operating system or with Python */
    LIBRARY_DRIVER, /* comes with NVIDIA's driver */
    LIBRARY_CUDA,   /* comes with the CUDA toolkit, or is cuDNN */
};

struct library {
    enum library_group group;
    const char *stem;             /* "cudart" for libcudart-1b201d85.so.10.1 and cudart64_101.dll */
    enum accelerator accelerator; /* CUDA for all of NVIDIA's, NCCL too */
    struct dotted cuda, cudnn, rocm; /* only what the name proves, and at most major.minor */
};

/* Takes a name of any system, with or without its folder; on macOS only the folder marks a system
 * library. `current` is Mach-O's current version, or unknown. */
struct library library_named(struct arena *arena, const char *name, struct dotted current);

bool library_is_torchs(const char *name);

/* SYCL, Level Zero, or torch's part for them. These have no `accelerator`, since a link to one does
 * not make a build Intel's; xpu_facts.c says what does. */
bool library_is_intels(const char *name);
