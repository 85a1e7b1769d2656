/* What a pasted error is about, and the builds that could help. Private to the files behind
 * diagnose.h. */
#pragma once

#include "registry/core/judge_context.h"

struct inquiry {
    struct judge_context *ctx;
    struct strings projects; /* that the client or the text's paths name */
    bool names_any;          /* so nothing of other projects bears on it */
    struct pairs machine;    /* the selectors that the text gives beside the error */
};

/* `project` may be NULL. */
struct inquiry inquiry_begin(struct judge_context *ctx, const char *project,
                             struct strings modules);

/* The same text, taken to be about these projects. */
struct inquiry inquiry_about(const struct inquiry *inquiry, struct strings projects);

/* May a bundle or an advisory for these projects be part of the answer? */
bool inquiry_concerns(const struct inquiry *inquiry, const char *projects);

/* Which recommended builds to look for. */
struct build_criteria {
    struct selectors selectors;
    const char *needing, *not_needing; /* a library; or NULL */
    const char *having;                /* a fact that fit_judge reads; or NULL */
};

/* Adds the newest few. Where `wanted` is silent, they must not be known to fail on the machine. */
MUST_CHECK bool inquiry_builds(const struct inquiry *inquiry, const struct build_criteria *wanted,
                               struct builds *builds);

/* Adds those that have a fact and fit one selector; none if that has no usable value. */
MUST_CHECK bool inquiry_offer(const struct inquiry *inquiry, const char *fact, const char *key,
                              const char *value, struct builds *builds);

/* A message: the view for what the text tells of the machine. If that lacks one of the keys, the
 * installer, which finds them out. */
const char *inquiry_way(const struct inquiry *inquiry, const char *keys);
