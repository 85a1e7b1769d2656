/* When nothing fits a machine: the smallest change that would help. */
#pragma once

#include "registry/survey.h"

/* `stable` are the builds that were turned down, best first. */
MUST_CHECK bool remedy_find(struct survey *survey, const struct selectors *machine,
                            struct entries stable, struct strings *suggestions);
