/* Counts of requests, for Prometheus. Labels come from the route table and the status alone, so no
 * client can add one. */
#pragma once

#include "routes/call.h"
#include "routes/route_table.h"

struct metrics *metrics_new(struct arena *arena, struct route_table routes);

void metrics_count(struct metrics *metrics, const struct call *call);

/* Both append to an exposition. `name` goes without the "wheelyard_" in front. */
void metrics_write_requests(const struct metrics *metrics, struct buffer *out);
void metrics_write_value(struct buffer *out, const char *name, const char *help, uint64_t value);
