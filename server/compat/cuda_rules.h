/* What a build for some CUDA and cuDNN needs of the toolkit, the cuDNN and the driver. */
#pragma once

#include "pkg/filename.h"
#include "pkg/platform.h"
#include "pkg/target.h"

/* From these majors on, a build runs with later minors of the same major. */
enum { CUDA_MINOR_COMPATIBLE = 11, CUDNN_MINOR_COMPATIBLE = 7 };

/* `has_own_runtime`: it takes only other libraries from the toolkit. */
enum answer cuda_runs_with_toolkit(struct dotted built, struct dotted installed,
                                   bool has_own_runtime);

/* Is the GPU known to be too old for that CUDA? */
bool cuda_has_dropped(struct dotted built, int capability);

/* As gpu_runs, for code that this CUDA has compiled. */
bool cuda_code_runs(struct dotted cuda, struct target code, int capability);

/* The last cuDNN with code for it; unknown if the newest has some. */
struct dotted cuda_last_cudnn(int capability);
bool cuda_cudnn_has_dropped(struct dotted cudnn, int capability);

/* The last release in the table. */
struct dotted cuda_newest_known(void);

/* Does this release refuse a later minor version of cuDNN? */
bool cuda_demands_exact_cudnn(const struct filename *name);

enum answer cuda_runs_with_cudnn(const struct filename *name, struct dotted built,
                                 struct dotted installed);

/* `accepted` is the newest CUDA that the driver accepts. `jit`: the driver must compile its PTX. */
enum answer cuda_runs_with_driver_level(struct dotted built, struct dotted accepted, bool jit);

/* `needed` is set to the oldest driver that could do, if that is known. */
enum answer cuda_runs_with_driver(struct dotted built, enum system system, struct dotted driver,
                                  bool jit, const char **needed);

/* Each driver that some release needs on that system, oldest first. */
struct strings cuda_drivers(struct arena *arena, enum system system);

/* The oldest driver that runs its compiled kernels; NULL if that is not known. */
const char *cuda_oldest_driver(struct dotted built, enum system system);
