/* What AMD's GPU code is compiled for: a processor, perhaps with settings, as in gfx90a:xnack-. */
#pragma once

#include "base/text.h"

/* Reads a lower-case list into a sorted one. False if any word is no target, or there are too many.
 */
MUST_CHECK bool gfx_parse(struct arena *arena, const char *text, struct strings *targets);

/* The canonical spelling of one, or NULL. */
const char *gfx_spell(struct arena *arena, const char *word);

/* The target without its settings. */
const char *gfx_processor(struct arena *arena, const char *target);

/* From ROCm 7.13, a wheel's kernels come with an extra for each processor, as in
 * torch[device-gfx942]. */
#define GFX_EXTRA "device-"

/* The processors that these lines of Requires-Dist have an extra for. */
struct strings gfx_with_extras(struct arena *arena, struct strings requires_dist);

/* Adds to a list with commas the extra for each of the GPUs that those lines have one for. */
const char *gfx_add_extras(struct arena *arena, const char *extras, struct strings requires_dist,
                           struct strings gpus);
