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
