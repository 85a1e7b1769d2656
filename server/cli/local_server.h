/* A private server on loopback, for one run of the installer. Its catalog stays in the user's cache
 * folder, and its files do not. */
#pragma once

#include "cli/command.h"

struct local_server {
    const char *url, *token;
};

/* `access` is what www/installer/launch.py reports of the user's indexes. Releasing the arena stops
 * the server. Until then, standard error goes to the log in its folder. */
MUST_CHECK bool local_server_start(struct arena *arena, json_t *access, struct strings sources,
                                   struct local_server *server, struct error *err);
