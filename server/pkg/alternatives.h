/* A wheel with a library for each of several channels, of which it loads the one that is torch's.
 * Each is judged as if it were a build. */
#pragma once

#include "pkg/facts.h"
#include "pkg/torch.h"

struct alternative {
    struct channel channel;
    const char *code; /* its fact "kernels" or "gfx"; empty if it has none */
};

struct alternatives LIST_OF(struct alternative);

/* Sets the facts "alternatives" and "choices". */
void alternatives_state(struct arena *arena, struct facts *facts, struct alternatives alternatives,
                        const char *source);

/* Empty for most builds. */
struct alternatives alternatives_of(struct arena *arena, struct facts facts);

/* Of those for the channel's major, the newest that is no newer, or else the oldest. Its channel is
 * cut to that major. Empty if there is none. */
struct alternatives alternatives_nearest(struct arena *arena, struct alternatives alternatives,
                                         struct channel channel);

/* The facts of the build if it had only this one. */
struct facts alternative_facts(struct arena *arena, struct facts whole, struct alternative chosen);
