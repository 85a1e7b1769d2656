/* What an uploader's form says about its file: optional, but checked if sent. */
#pragma once

#include "base/pairs.h"
#include "blob/blob.h"
#include "pkg/filename.h"

bool claims_has_key(const char *key);

/* `blake2` is the blob's if that is known already, or else NULL. */
MUST_CHECK bool claims_check_digests(struct arena *arena, struct pairs fields, struct blob blob,
                                     const char *blake2, struct error *err);
MUST_CHECK bool claims_check_package(struct arena *arena, struct pairs fields,
                                     const struct filename *name, struct error *err);
