/* What the symbols that a binary imports say of the torch that it was built against. */
#pragma once

#include "base/text.h"
#include "pkg/dotted.h"

struct torch_use {
    bool has_cxx, has_stable; /* symbols of its C++ interface, and of its stable one */
    bool has_old_abi, has_new_abi;
    struct dotted first, gone; /* the releases from which it has them all, and no longer */
};

struct torch_use torch_use_of(struct strings imports);

void torch_use_merge(struct torch_use *use, struct torch_use more);
