/* When nothing fits a machine: the smallest change that would help. */
#pragma once

#include "registry/core/judge_context.h"

/* `stable` are the builds that were turned down, best first. */
MUST_CHECK bool suggestions_find(struct judge_context *ctx, const struct selectors *machine,
                                 struct builds stable, struct strings *suggestions);
