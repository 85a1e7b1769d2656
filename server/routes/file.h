/* The two halves of a download, for the route that judges in between. */
#pragma once

#include "registry/upstream/stream_through.h"
#include "routes/call.h"

/* It asks the upstream for the file's page, if the file is not known. */
MUST_CHECK bool file_find(struct call *call, const char *key, struct download *download);

/* A file that has yet to arrive is completed only if the gate, unless NULL, lets it. */
MUST_CHECK bool file_send(struct call *call, struct download *download,
                          const struct stream_gate *gate);
