/* One explanation of a pasted error. Private to the files behind diagnose.h.
 *
 * These columns of db/reference/errors.tsv give the usual one, which a reader's code may change:
 *   kind      as the API gives it
 *   cause     a kind of message, which takes the row's values
 *   cure      likewise, but first it takes the way to install
 *   view      the machine's selectors that this way needs; "gpu" is any that names one
 *   selector  one more for it, in which {2} is the second value; builds that fit it are offered
 *   project   what the error is about, whatever its paths are */
#pragma once

#include "formats/error_text.h"
#include "registry/diagnose/inquiry.h"

struct finding {
    struct inquiry inquiry; /* its own, which it may narrow */
    const struct symptom *symptom;
    struct arena *arena;

    const char *kind, *cause, *cure; /* the last two are messages */
    struct bundles bundles;          /* that help */
    struct builds builds;            /* likewise */
};

MUST_CHECK bool finding_explain(const struct inquiry *inquiry, const struct symptom *symptom,
                                struct finding *finding);

typedef bool explaining(struct finding *finding);

/* Its parts for a library that the loader does not find, and for an extension beside the wrong
 * torch. */
explaining finding_explain_library, finding_explain_torch_abi, finding_explain_dll,
    finding_explain_operator, finding_explain_torch_cuda, finding_explain_other_torch,
    finding_explain_cpu_torch;
