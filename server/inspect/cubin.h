/* One entry of SASS, which is an ELF file. Both take its beginning. */
#pragma once

#include "pkg/dotted.h"

/* The CUDA that compiled it; unknown if it does not say. */
struct dotted cubin_release(const char *bytes, size_t size);

/* nvcc adds to each library that it links one without any function, and never with PTX. Counting
 * that would hide that the driver can compile all the real ones. */
bool cubin_is_stub(const char *bytes, size_t size);
