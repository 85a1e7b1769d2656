/* What every request through libcurl has in common. Private to client/. */
#pragma once

#include <curl/curl.h>

void handle_aim(CURL *handle, const char *url, long connect_seconds);
