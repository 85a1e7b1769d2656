/* After five failed tries, uv asks for the metadata of many older versions at once, and waits for
 * all, though it seldom uses any but the newest that fits. This tells such requests apart, by what
 * the same client is asking for at the same time. */
#pragma once

#include "base/arena.h"

/* One request for metadata. */
struct speculation {
    const char *subject; /* equal for one client, view and project */
    const char *version_key;
    int64_t asked_at; /* by date_milliseconds */
};

enum speculation_state { SPECULATION_NONE, SPECULATION_READING, SPECULATION_FITS };

/* The arena owns it. */
struct speculations *speculations_new(struct arena *arena);

/* A request that is reading must say so every second, or it is taken to have gone. */
void speculations_note(struct speculations *all, const struct speculation *request,
                       enum speculation_state state);

/* The best state of the requests for newer versions that were open along with this one. */
enum speculation_state speculations_newer(struct speculations *all,
                                          const struct speculation *request);
