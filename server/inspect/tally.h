/* One warning for a fault that any number of members may have. */
#pragma once

#include "base/message.h"

struct tally {
    const char *first;
    size_t count;
};

/* The text is copied. */
void tally_add(struct arena *arena, struct tally *tally, const char *text);

/* Unless there is none, adds a warning of that kind about tally_message. */
void tally_warn(struct arena *arena, struct tally tally, const char *kind,
                struct strings *warnings);

/* "FIRST, and 2 more" */
const char *tally_message(struct arena *arena, struct tally tally);
