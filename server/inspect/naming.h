/* The name that a file is served under, and the facts in it. */
#pragma once

#include "pkg/package.h"

/* Reads core metadata into a package that has the name given, and leaves it with the name that the
 * metadata supports. `dropped_local` is a local version that thereby left the name, or NULL. */
MUST_CHECK bool naming_apply_metadata(struct arena *arena, const char *metadata_text,
                                      struct package *package, const char **dropped_local,
                                      struct error *err);

/* Offers what the local version says, then what the project's name says. */
void naming_offer_facts(struct arena *arena, struct package *package, const char *dropped_local);

/* A file may be served under another name only if that drops its local version, or the end of it.
 */
bool naming_may_serve_as(struct arena *arena, const struct filename *given,
                         const struct filename *served);
