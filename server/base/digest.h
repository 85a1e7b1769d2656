/* Message digests, as lower-case hexadecimal. */
#pragma once

#include "base/file.h"

enum digest_kind { DIGEST_SHA256, DIGEST_MD5, DIGEST_BLAKE2B_256 };

/* The arena owns the digest and its result. */
struct digest *digest_start(struct arena *arena, enum digest_kind kind);
void digest_add(struct digest *digest, const void *bytes, size_t size);
struct byte_sink digest_as_sink(struct digest *digest);
const char *digest_finish(struct digest *digest);

const char *digest_sha256(struct arena *arena, const void *bytes, size_t size);

/* NULL if the file cannot be read. */
const char *digest_file(struct arena *arena, enum digest_kind kind, int fd, uint64_t size);

/* For the hashes that an index may list, by the names that Python's hashlib has for them. The
 * length in hexadecimal digits is 0 for any other name. */
size_t digest_length_of(const char *name);
/* Has the file that hash, which is given as NAME=HEX? */
bool digest_file_matches(const char *given, int fd, uint64_t size);

bool digest_is_sha256(const char *text);

/* Is it enough of one to look a file up by? */
bool digest_starts_sha256(const char *text);

/* `size` unpredictable bytes. */
const char *digest_random(struct arena *arena, size_t size);
