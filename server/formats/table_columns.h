/* What a table's columns hold, going by their headings. */
#pragma once

#include "formats/grid.h"

enum column_role {
    COLUMN_UNKNOWN,
    COLUMN_FILE,
    COLUMN_PROJECT,
    COLUMN_VERSION,
    COLUMN_PYTHON,
    COLUMN_SYSTEM,
    COLUMN_TORCH, /* from here on, they give facts */
    COLUMN_TORCH_ABI,
    COLUMN_ROCM,
    COLUMN_GFX,
    COLUMN_CUDA,
    COLUMN_CUDNN,
    COLUMN_CUDA_AND_CUDNN,
    COLUMN_CAPABILITIES,
    COLUMN_HARDWARE,
    COLUMN_SIMD,
    COLUMN_SIMD_TICK, /* headed by a level, such as AVX2 */
    COLUMN_DATE,
    COLUMN_NOTES,
};

struct column {
    enum column_role role;
    const char *heading;
    const char *name; /* the heading's words in lower case, run together, less filler */
};

struct columns {
    struct column *items;
    size_t count; /* up to the last that has a heading */
    size_t known; /* without ticks, since "AVX2" is as likely to be data */
};

struct columns table_columns_of(struct arena *arena, struct grid_row header);

/* The separator that gives the header with the most known columns; 0 if none gives any. */
char table_columns_separator(const char *text);
