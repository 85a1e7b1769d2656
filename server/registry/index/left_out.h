/* What a view leaves out of a project, and why, for people to read. */
#pragma once

#include "registry/core/judge_context.h"

/* Gives [{"versions", "reason"}], newest first, in the op's language. */
MUST_CHECK bool left_out_describe(struct judge_context *ctx, const struct selectors *view,
                                  struct entries judged, json_t **groups);
