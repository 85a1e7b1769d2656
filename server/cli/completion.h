#pragma once

#include "cli/command.h"

/* Prints the script of www/completion/ for that shell, with a table of these commands. */
MUST_CHECK bool completion_print(struct invocation *invocation, const char *shell,
                                 struct commands commands);
