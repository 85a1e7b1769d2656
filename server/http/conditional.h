/* If-None-Match, Range and If-Range, which libmicrohttpd leaves to us. */
#pragma once

#include "http/request.h"

/* Turns a 200 that has an ETag into a 304 or 206 where asked. Fails if a range is past the end. */
MUST_CHECK bool conditional_apply(struct request *request);

/* Could that change anything but headers? */
bool conditional_is_asked(const struct request *request);

/* The headers that it adds to any response. */
void conditional_add_headers(struct arena *arena, struct response *response);
/* The bytes of a body of that size that a GET asks for, whatever its If-Range. False for all. */
bool conditional_range(struct request *request, uint64_t size, uint64_t *first, uint64_t *end);
