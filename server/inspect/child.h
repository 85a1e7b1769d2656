/* Between the child that inspects and its parent. The child has the file as its standard input, and
 * answers with JSON, a NUL, and the bytes of METADATA. */
#pragma once

#include <unistd.h>

/* Where a bundle's tar goes. */
enum { CHILD_TAR_FD = STDERR_FILENO + 1 };
