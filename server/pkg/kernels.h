/* A build's GPU code. Each fatbin container holds some kernels, compiled for a set of targets, and
 * one build can have containers with different sets. */
#pragma once

#include "pkg/dotted.h"
#include "pkg/facts.h"
#include "pkg/target.h"

struct kernel_group {
    struct targets targets;
    int64_t containers;
};

struct kernels {
    struct kernel_group *items;
    size_t count;
    bool vendor_only; /* all are in NVIDIA's libraries, which ship different kernels for each GPU */
    bool special_only;      /* it has no general kernels, only some for single kinds of GPU */
    struct targets special; /* SASS that only a part of it has, and that the groups leave out */
    struct targets packed;  /* whose code takes a driver that knows zstd */
    struct dotted ptx_cuda; /* the oldest CUDA whose driver compiles its PTX */
};

/* Counts more containers with these targets, which are copied. */
void kernels_add(struct arena *arena, struct kernels *kernels, struct targets targets,
                 int64_t containers);

int64_t kernels_containers(struct kernels kernels);

/* The targets that are in more than `containers` containers. */
struct targets kernels_common_targets(struct arena *arena, struct kernels kernels,
                                      int64_t containers);

/* Sets the facts "sass" and "ptx". */
void kernels_state_targets(struct arena *arena, struct facts *facts, struct targets targets,
                           const char *source);

/* The value of the fact "kernels". */
const char *kernels_text(struct arena *arena, struct kernels kernels);

/* From "kernels", or else "sass" and "ptx" as one container. Empty if unknown. */
struct kernels kernels_of(struct arena *arena, struct facts facts);

/* The fact "kernels" without the count of a lone group, which no verdict depends on. */
const char *kernels_shape(const char *fact);
