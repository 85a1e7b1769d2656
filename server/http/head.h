/* The request line and headers. */
#pragma once

#include "http/request.h"

/* Fills in the request's path and query. */
MUST_CHECK bool head_parse(struct request *request, const char *path);

/* The parameters of request->query, in the same order, but as people type them: "+" is a plus, and
 * only %20 is a space. */
struct pairs head_query_as_typed(struct request *request);

/* From Content-Length; 0 without one. */
uint64_t head_body_size(const struct request *request);

bool head_announces_body(const struct request *request);
