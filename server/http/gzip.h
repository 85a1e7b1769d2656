/* Compressed responses. */
#pragma once

#include "http/request.h"

/* Does the client take gzip, and want the whole body? */
bool gzip_is_wanted(struct request *request);

/* Compresses the response's text if that is wanted and worth it, and gives it its own ETag. */
void gzip_apply(struct arena *arena, struct request *request);
