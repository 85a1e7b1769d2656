/* A query as people type it, where "+" is a plus and only %20 is a space. */
#pragma once

#include "http/request.h"

/* The same parameters as request->query, in the same order. */
struct pairs query_as_typed(struct request *request);
