/* Telling an uploader of libraries that nobody supplies. */
#pragma once

#include "registry/survey.h"

MUST_CHECK bool missing_warn(struct survey *survey, const struct build *build);
