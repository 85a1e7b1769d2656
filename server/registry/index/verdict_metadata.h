/* Core metadata that carries a view's verdict to a resolver. */
#pragma once

#include "base/text.h"

/* No version meets it, so a resolver goes on to its next candidate. When none is left, pip and uv
 * print the name that it requires, which spells the objection. PDM stops at such a requirement,
 * unless `needs_no_python` rules the candidate out first. */
const char *verdict_metadata_refusing(struct arena *arena, const char *filename,
                                      const char *objection, bool needs_no_python);

/* Is it such a name? A resolver asks for its page. */
bool verdict_metadata_names(const char *project);

const char *verdict_metadata_requiring(struct arena *arena, const char *metadata,
                                       const char *requirement);

/* The byte at that offset of an endless opening, which suits any metadata. */
char verdict_metadata_opening(uint64_t offset);
/* What follows that much of the opening. Together they are the metadata itself, unless it opens in
 * an unusual way or the opening has run into its padding. */
const char *verdict_metadata_after(struct arena *arena, const char *metadata, uint64_t sent);
