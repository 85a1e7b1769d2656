/* What a server says when it has started. */
#pragma once

#include "cli/command.h"
#include "routes/routes.h"

/* Also makes a new repository's first token, and hands it over. */
MUST_CHECK bool greeting_print(struct invocation *invocation, const struct site *site);
