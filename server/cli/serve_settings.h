/* The flags of `serve`, read and checked. */
#pragma once

#include "cli/command.h"
#include "routes/routes.h"

struct serve_settings {
    struct http_settings http;
    struct site site;
    int64_t stop_seconds;
    bool links; /* its --upstream keeps no bytes */
    struct strings allowed_hosts;
};

MUST_CHECK bool serve_settings_read(struct invocation *invocation, struct serve_settings *settings);
