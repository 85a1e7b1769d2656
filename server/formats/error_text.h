/* What a pasted error says: the known kinds of failure, with the names and versions in them. */
#pragma once

#include "base/text.h"
#include "pkg/dotted.h"

enum symptom_kind {
    SYMPTOM_LIBRARY,   /* name */
    SYMPTOM_NO_KERNEL, /* have and need: compute capabilities */
    SYMPTOM_CUDNN,     /* have, need */
    SYMPTOM_DRIVER,    /* need: a CUDA release */
    SYMPTOM_INSTRUCTION,
    SYMPTOM_GLIBC, /* need */
    SYMPTOM_TORCH_ABI,
    SYMPTOM_RENAMED,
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
    SYMPTOM_COUNT,
};

/* What the text does not say is NULL or unknown. */
struct symptom {
    enum symptom_kind kind;
    const char *line;
    const char *name;
    struct dotted have, need;
};

struct error_text {
    struct symptom *items; /* each once */
    size_t count;
    struct strings modules; /* the installed packages that its paths run through */
};

struct error_text error_text_read(struct arena *arena, const char *text);
