/* How much more of an upstream's wheel must be read before a view may hand it out. */
#pragma once

#include "catalog/build_rows.h"
#include "compat/selectors.h"

/* Cheapest first. */
enum reading { READ_NOTHING, READ_METADATA, READ_PART, READ_WHOLE };

/* Does the view ask what only reading can answer? */
bool unread_matters(const struct selectors *view);

enum reading unread_next(const struct build *build, const struct selectors *view);

/* Does anything that is known of it speak of a GPU or of torch? */
bool unread_has_sign(const struct package *package);
