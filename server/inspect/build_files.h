/* The files in which the builds of TensorFlow, PyTorch, its extensions and CuPy record their
 * configuration. They are searched for literals, never evaluated. */
#pragma once

#include "pkg/accelerator.h"
#include "pkg/target.h"

struct build_settings {
    enum accelerator accelerator;
    struct dotted cuda, cudnn, rocm;
    const char *torch;      /* that an extension was built against; or NULL */
    bool opens_libraries;   /* of the toolkit, under names that it puts together */
    struct targets targets; /* builds without CUDA may list some too */
    bool tells_ptx;         /* whether `targets` would show it */
};

bool build_files_include(const char *path, uint64_t size);

struct build_settings build_files_read(struct arena *arena, const char *path, const char *text);
