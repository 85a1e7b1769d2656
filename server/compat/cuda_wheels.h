/* NVIDIA's wheels of the toolkit and cuDNN in a stack. Extras bring them, as cupy-cuda12x[ctk]
 * does. A view does not know which were asked for, and lists such a build in doubt; a stack settles
 * it. */
#pragma once

#include "compat/selectors.h"
#include "pkg/package.h"

/* Do the selectors name an installed toolkit or cuDNN, which an extra could replace? */
bool cuda_wheels_matter(const struct selectors *machine);

/* Does `bringer`, under these extras, require the libraries of the CUDA that `user` is for? */
bool cuda_wheels_are_brought(const struct package *bringer, const char *extras,
                             const struct package *user);

/* The build as it is judged under these extras. `has_cuda`: the stack has its CUDA's libraries.
 * Unless `are_all`, more extras may be asked for later. */
struct package cuda_wheels_apply(struct arena *arena, const struct package *package,
                                 const char *extras, bool has_cuda, bool are_all);

/* Is it one of NVIDIA's wheels that stand in for a toolkit? */
bool cuda_wheels_are_toolkit(const char *project);

/* Is it an NVRTC whose PTX the machine's driver cannot compile? */
bool cuda_wheels_outrun_driver(const struct package *package, const struct selectors *machine);
