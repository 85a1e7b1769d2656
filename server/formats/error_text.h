/* What a pasted error says: the known kinds of failure, with the names and versions in them. */
#pragma once

#include "base/text.h"
#include "pkg/dotted.h"

enum clue_kind {
    CLUE_LIBRARY,   /* name */
    CLUE_NO_KERNEL, /* have and need: compute capabilities */
    CLUE_CUDNN,     /* have, need */
    CLUE_DRIVER,    /* need: a CUDA release */
    CLUE_INSTRUCTION,
    CLUE_GLIBC, /* need */
    CLUE_TORCH_ABI,
    CLUE_RENAMED,
    CLUE_TAGS, /* name: a wheel's */
    CLUE_PTX,
    CLUE_NO_HIP_KERNEL,
    CLUE_GLIBCXX,     /* need */
    CLUE_NVJITLINK,   /* need: a CUDA release */
    CLUE_DLL,         /* name: a module's */
    CLUE_DLL_NEED,    /* name: that of the DLL which has the need */
    CLUE_OPERATOR,    /* name: the module that should have registered it */
    CLUE_TORCH_CUDA,  /* name: an extension's; have: torch's CUDA; need: its own */
    CLUE_OTHER_TORCH, /* name: the torch that xFormers was built for */
    CLUE_CPU_TORCH,
    CLUE_COUNT,
};

/* What the text does not say is NULL or unknown. */
struct clue {
    enum clue_kind kind;
    const char *line;
    const char *name;
    struct dotted have, need;
};

struct error_text {
    struct clue *items; /* each once */
    size_t count;
    struct strings modules; /* the installed packages that its paths run through */
};

struct error_text error_text_read(struct arena *arena, const char *text);
