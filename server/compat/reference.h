/* The tables of db/reference/, parsed on first use and then shared by all threads. */
#pragma once

#include "base/pairs.h"

enum reference_table {
    REFERENCE_GPUS,
    REFERENCE_AMBIGUOUS_GPUS,
    REFERENCE_CAPABILITIES,
    REFERENCE_CUDA,
    REFERENCE_CUDNN_EXACT,
    REFERENCE_TENSORFLOW,
    REFERENCE_CUDA_LIBRARIES,
    REFERENCE_WHEEL_LIBRARIES,
    REFERENCE_FAMILIES,
};

/* Each row maps column names to cells. Empty cells are left out. */
struct reference LIST_OF(struct pairs);

const struct reference *reference_table(enum reference_table table);
