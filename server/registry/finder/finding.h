/* One explanation of a pasted error. Private to the files behind diagnose.h. */
#pragma once

#include "formats/error_text.h"
#include "registry/finder/inquiry.h"

struct finding {
    const char *kind, *cause, *cure; /* the last two are messages */
    struct bundles bundles;          /* that help */
    struct builds builds;            /* likewise */
};

MUST_CHECK bool finding_explain(struct inquiry *inquiry, const struct clue *clue,
                                struct finding *finding);

/* Its part for a library that the loader does not find. */
MUST_CHECK bool finding_explain_library(struct inquiry *inquiry, const char *name,
                                        struct finding *finding);
