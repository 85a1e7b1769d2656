/* /etc/ld.so.cache, as glibc's ldconfig writes it on a little-endian machine. */
#pragma once

#include "base/pairs.h"

/* Each library's name and its path, in the loader's order. Empty if the bytes are no such cache.
 * The result borrows from them. */
struct pairs loader_cache_read(struct arena *arena, const char *bytes, size_t size);
