/* The installer, and the shell script that hands over to it. */
#pragma once

#include "base/text.h"

/* A module of www/installer and all that it imports, as one file for the server at `base`. The
 * module comes last, so a download that was cut short changes nothing. */
const char *installer_program(struct arena *arena, const char *module, const char *base);
