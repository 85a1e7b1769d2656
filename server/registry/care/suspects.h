/* Advisories and patches that their author's token could not have made. The first release let a
 * token write them for any project. */
#pragma once

#include "registry/care/inventory.h"

/* They are told and counted, and are no failure. */
MUST_CHECK bool suspects_report(struct op *op, struct report *report);
