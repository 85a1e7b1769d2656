/* The judge of torch, for those who choose a torch for an extension. */
#pragma once

#include "compat/torch_builds.h"

/* Does the extension load beside the torch that a selector would name so, as in "2.11.0+cu130"?
 * Its symbols, C++ ABI, channel, labels and requirement all count, but no GPU. */
enum answer fit_torch_links(struct arena *arena, const struct package *extension, const char *torch,
                            struct torch_builds hosted);
