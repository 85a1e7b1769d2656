/* A digest of a file that is still being written, made on a thread of its own. */
#pragma once

#include "base/digest.h"

/* The file must only grow. NULL if no thread can be had. The arena ends the thread. */
struct trailing_digest *trailing_digest_start(struct arena *arena, enum digest_kind kind, int fd);

/* For when the file is whole, and only once. NULL if it could not be read. */
const char *trailing_digest_finish(struct trailing_digest *trailing);
