/* How a build was configured: a .tf_configure.bazelrc, or the variables that were exported. */
#pragma once

#include "base/error.h"
#include "base/pairs.h"
#include "base/text.h"

/* The variables in which torch and CMake take GPU targets. */
#define BUILD_CONFIG_TARGET_LISTS "TORCH_CUDA_ARCH_LIST CUDAARCHS PYTORCH_ROCM_ARCH"

/* Keeps the known settings, and never a path. Variables stand under their own names, once each;
 * "config" and "copt" can repeat. Text without any is an error. */
MUST_CHECK bool build_config_parse(struct arena *arena, const char *text, struct pairs *settings,
                                   struct error *err);

/* What TensorFlow's settings say of accelerator, cuda, cudnn, cc and simd. Its ./configure takes
 * them from the machine. */
struct pairs build_config_declaration(struct arena *arena, struct pairs settings);

/* The same with the target lists, which say nothing of the machine; for fact_input_declaration. */
struct pairs build_config_facts(struct arena *arena, struct pairs settings);

/* Shell lines that build it again, in a checkout of its source. */
struct strings build_config_commands(struct arena *arena, struct pairs settings);
