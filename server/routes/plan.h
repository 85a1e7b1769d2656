/* The answers of match and diagnose as lines of tab-separated fields, which the first release's
 * install.sh can read without a JSON parser. No field is empty, or has a control character. */
#pragma once

#include "base/json.h"

const char *plan_of_match(struct arena *arena, json_t *answer);
const char *plan_of_findings(struct arena *arena, json_t *answer);
