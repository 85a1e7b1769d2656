/* The Python that `install` is for, as pip or uv would take it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct python_choice {
    const char *path;
    bool is_users; /* they named it or its environment; it is not merely the first one found */
};

/* `given` is a program, an environment's folder, a name on the PATH, a version, or NULL. */
MUST_CHECK bool python_choice_make(struct arena *arena, const char *given,
                                   struct python_choice *choice, struct error *err);
