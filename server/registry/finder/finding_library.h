/* Explains a library that the loader did not find. Private to finding.c. */
#pragma once

#include "registry/finder/finding.h"

MUST_CHECK bool finding_explain_library(struct inquiry *inquiry, const char *name,
                                        struct finding *finding);
