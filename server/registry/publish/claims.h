/* What an uploader's form says about its file: optional, but checked if sent. */
#pragma once

#include "base/pairs.h"
#include "blob/blob.h"
#include "pkg/filename.h"

bool claims_has_key(const char *key);

MUST_CHECK bool claims_check_digests(struct arena *arena, struct pairs fields, struct blob blob,
                                     struct error *err);
MUST_CHECK bool claims_check_package(struct arena *arena, struct pairs fields,
                                     const struct filename *name, struct error *err);
