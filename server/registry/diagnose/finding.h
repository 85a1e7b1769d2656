/* One explanation of a pasted error. Private to the files behind diagnose.h. */
#pragma once

#include "formats/error_text.h"
#include "registry/diagnose/inquiry.h"

struct finding {
    struct inquiry inquiry; /* its own, which it may narrow */
    const struct symptom *symptom;
    struct arena *arena;
    const char *base; /* the server's address */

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
