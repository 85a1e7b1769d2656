/* Starting a server. */
#pragma once

#include "cli/serve_settings.h"

/* Serves the invocation's open repository as its flags say, until `lifetime` is released. The
 * settings must outlive that. Block the signals first that its threads must not get. */
MUST_CHECK bool serve_start(struct invocation *invocation, struct arena *lifetime,
                            struct serve_settings *settings, struct http_server **server);
