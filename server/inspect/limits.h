/* What one file may cost, and the paths that it may hold. docs/reference/inspection.md lists these
 * beside the largest real wheels. */
#pragma once

#include "base/error.h"

#define LIMIT_MEMBERS 100000
#define LIMIT_DIRECTORY_SIZE (16 * MIB) /* a zip's list of members; RECORD likewise */
#define LIMIT_METADATA_SIZE (8 * MIB)
#define LIMIT_FINDINGS_SIZE (24 * MIB) /* names and targets kept from all binaries */
#define LIMIT_THREADS 8

/* Of the child process. */
#define LIMIT_MEMORY (512 * MIB)
#define LIMIT_CPU_SECONDS 300
#define LIMIT_WALL_SECONDS 900

/* How far an archive of `size` bytes may expand. */
uint64_t limits_expansion(uint64_t size);

/* Refuses an archive of `size` bytes whose members are too many, or expand too far. */
MUST_CHECK bool limits_check_archive(uint64_t size, uint64_t members, uint64_t expanded,
                                     struct error *err);

/* Refuses a member that must be held in memory, and is larger than `limit`. */
MUST_CHECK bool limits_check_text(const char *path, uint64_t size, size_t limit, struct error *err);

/* Refuses a path that some system would unpack outside the destination. */
MUST_CHECK bool limits_check_path(const char *path, struct error *err);
