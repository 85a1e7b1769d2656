/* Every route of the server. */
#pragma once

#include "routes/call.h"
#include "routes/lane.h"

enum body { BODY_NONE, BODY_JSON, BODY_PASTE, BODY_DISTRIBUTION, BODY_FILE };

/* In a pattern, "*" is one segment and a leading "**" is any selectors. Where it ends in a slash, a
 * GET without one is redirected. Scope and body limit are checked before the body is read. */
struct route {
    const char *method, *pattern;
    enum scope scope;
    enum body body;
    bool (*handle)(struct call *call);
    enum lane_kind lane; /* for an answer that is not cached */
};

struct route_table {
    const struct route *items;
    size_t count;
};

extern const struct route_table route_table;
