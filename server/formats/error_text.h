/* What a pasted error says: the known kinds of failure, with the names and versions in them.
 *
 * Each is a row of db/reference/errors.tsv, where "|" parts alternatives. Of rows with the same
 * `error`, the first that matches counts. These columns say whether it does:
 *   words   one of which marks a line, in any case
 *   beside  one of which that line must have too, in this case
 *   within  one of which the text must have somewhere, in any case
 *   values  all of which it must have, in order: words, and then {version}, {cuda} or {name}
 *   yields  it is what other errors lead to, and counts only where there is no other
 *   reader  the code that reads its details; see below
 * finding.h has the other columns. */
#pragma once

#include "base/pairs.h"
#include "base/text.h"
#include "pkg/dotted.h"

enum symptom_kind {
    SYMPTOM_PLAIN,     /* its row says all */
    SYMPTOM_LIBRARY,   /* name */
    SYMPTOM_NO_KERNEL, /* have and need: compute capabilities */
    SYMPTOM_WARNING,   /* that a GPU is not supported. It becomes the last kind or the next. */
    SYMPTOM_HARMLESS,  /* have: the GPU's capability; need: that of the code which runs on it */
    SYMPTOM_CUDNN,     /* have, need */
    SYMPTOM_DRIVER,    /* need: a CUDA release */
    SYMPTOM_INSTRUCTION,
    SYMPTOM_GLIBC, /* need */
    SYMPTOM_TORCH_ABI,
    SYMPTOM_TAGS, /* name: a wheel's */
    SYMPTOM_PTX,
    SYMPTOM_NO_HIP_KERNEL,
    SYMPTOM_GLIBCXX,        /* need */
    SYMPTOM_NVJITLINK,      /* need: a CUDA release */
    SYMPTOM_DLL,            /* name: a module's */
    SYMPTOM_DLL_DEPENDENCY, /* name: that of the DLL which has the need */
    SYMPTOM_OPERATOR,       /* name: the module that should have registered it */
    SYMPTOM_TORCH_CUDA,     /* name: an extension's; have: torch's CUDA; need: its own */
    SYMPTOM_OTHER_TORCH,    /* name: the torch that xFormers was built for */
    SYMPTOM_CPU_TORCH,
    SYMPTOM_FLASH_ATTENTION,
    SYMPTOM_COUNT,
};

/* What the text does not say is NULL or unknown. */
struct symptom {
    enum symptom_kind kind;
    struct pairs row;
    struct strings values;
    const char *line;
    size_t line_number;
    const char *name;
    struct dotted have, need;
};

struct error_text {
    struct symptom *items; /* each once */
    size_t count;
    struct strings modules; /* the installed packages that its paths run through */
};

struct error_text error_text_read(struct arena *arena, const char *text);
