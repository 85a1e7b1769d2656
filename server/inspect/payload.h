/* The beginning of packed GPU code, which is all that the facts are read from. */
#pragma once

#include "base/macros.h"
#include "inspect/inflater.h"

enum payload_method { PAYLOAD_PLAIN, PAYLOAD_LZ4, PAYLOAD_ZSTD, PAYLOAD_ZLIB };

/* Enough packed bytes to hold a first block of any method. */
enum { PAYLOAD_PREFIX_SIZE = 160 * KIB };

/* Unpacks at most `room` bytes. `packed` may be cut short. Returns how many; 0 if it is damaged. */
size_t payload_unpack_start(enum payload_method method, struct chunk packed, void *out,
                            size_t room);

/* A little-endian number of 1 to 8 bytes. */
uint64_t payload_number(const void *bytes, size_t offset, size_t width);
