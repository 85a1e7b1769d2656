/* The symbols of torch that a binary imports and exports. */
#pragma once

#include "inspect/binary.h"

/* Of its C++ interface, its bindings to Python, or its stable interface. */
bool torch_symbol_is_torchs(const char *name);

struct torch_use {
    struct strings imports;
    struct symbol_hashes exports;
    bool has_old_abi, has_new_abi; /* by its imports */
};

/* The result is a copy. */
struct torch_use torch_use_of(struct arena *arena, const struct binary *binary);

bool torch_symbol_is_stable(const char *name);
