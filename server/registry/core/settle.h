/* Keeps a build's facts in step with their origin. */
#pragma once

#include "catalog/build_rows.h"

struct evidence settle_evidence(const struct build_origin *origin);

/* Sets build->package from the origin. True if that changes a fact's value. */
bool settle_build(struct arena *arena, const struct build_origin *origin, struct build *build);
