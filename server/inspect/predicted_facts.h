/* What can be told of a file before its bytes are here. */
#pragma once

#include "pkg/package.h"

struct clues {
    struct filename name;
    const char *requires_python, *metadata; /* or NULL, like the next three */
    const char *tag;                        /* of its release */
    const char *folder;                     /* that it lies in */
    const struct package *sibling;          /* inspected, and only for another Python */
    struct facts declared;                  /* for all of its upstream */
};

/* The result borrows from the clues. */
struct package forecast_package(struct arena *arena, const struct clues *clues);

/* For an inspected file: adds what its tag and folder say, where it does not know better. */
void forecast_offer_place(struct arena *arena, const struct clues *clues, struct package *package);
/* What is declared for an index holds only for wheels with a platform, whose binaries agree. */
struct facts forecast_declared(const struct clues *clues, const struct package *package);
