/* Telling an uploader of libraries that nobody supplies. */
#pragma once

#include "registry/core/judge_context.h"

MUST_CHECK bool unsupplied_warn(struct judge_context *ctx, const struct build *build);
