/* What every request through libcurl has in common. Private to client/. */
#pragma once

#include <curl/curl.h>

#include "base/text.h"

/* Keeps that many idle handles, each with the connection that it last used. The arena owns it, and
 * any thread may use it. */
struct handle_pool *handle_pool_new(struct arena *arena, size_t most_idle);
/* NULL if libcurl cannot start. */
CURL *handle_borrow(struct handle_pool *pool);
void handle_give_back(struct handle_pool *pool, CURL *handle);

void handle_aim(CURL *handle, const char *url, long connect_seconds);
/* The arena owns it. */
struct curl_slist *handle_list(struct arena *arena, struct strings lines);
