/* What a pasted error is about, and the builds that could help. Private to the files behind
 * diagnose.h. */
#pragma once

#include "registry/core/snapshot.h"

struct inquiry {
    struct snapshot *snapshot;
    struct strings projects; /* that the client or the text's paths name */
    bool names_any;          /* so only builds of those help */
    bool is_about_those;     /* one is hosted, or was given, so nothing of others bears on it */
};

/* `project` may be NULL. */
MUST_CHECK bool inquiry_begin(struct inquiry *inquiry, struct snapshot *snapshot,
                              const char *project, struct strings modules);

struct inquiry inquiry_about(struct snapshot *snapshot, const char *project);

/* May a bundle or an advisory for these projects be part of the answer? */
bool inquiry_concerns(const struct inquiry *inquiry, const char *projects);

/* Which recommended builds to look for. */
struct wanted {
    struct selectors selectors;
    const char *needing, *not_needing; /* a library; or NULL */
    const char *having;                /* a fact that fit_judge reads; or NULL */
};

/* The newest few. */
MUST_CHECK bool inquiry_builds(const struct inquiry *inquiry, const struct wanted *wanted,
                               struct builds *builds);
