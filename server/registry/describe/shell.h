/* Words of a command, for the shell of whoever will type it. */
#pragma once

#include "pkg/platform.h"
#include "registry/core/registry.h"

/* For sh on Linux and macOS; otherwise in a form that cmd.exe and PowerShell take too. On a private
 * server, its address gets the token from WHEELYARD_TOKEN, which on Windows needs PowerShell. */
const char *shell_word(const struct op *op, enum system system, const char *text);

/* On a private server, the text with `token` as the password in the server's address. */
const char *shell_with_token(const struct op *op, const char *text, const char *token);

const char *shell_powershell_quoted(struct arena *arena, const char *text);
