/* Finds, anywhere in a stream of bytes, HIP's bundles and the texts that tell how CUDA is used. */
#pragma once

#include "base/text.h"
#include "inspect/inflater.h"

struct gfx_group {
    const char *targets; /* as the fact "gfx" */
    int64_t bundles;
};

struct signs {
    struct LIST_OF(struct gfx_group) gfx;
    struct strings libraries; /* of the CUDA toolkit or cuDNN, which it links or may open */
    bool has_runtime;         /* CUDA's own */
    bool is_module;           /* Python can import it */
    const char *fault;        /* why some bundles may have been missed, or NULL */
};

/* The scan lives in `scratch`, and what it adds to `found` in `arena`. */
struct sign_scan *sign_scan_start(struct arena *scratch, struct arena *arena, struct signs *found);

/* The result does not depend on where the chunks were cut. */
void sign_scan_add(struct sign_scan *scan, struct chunk chunk);
void sign_scan_finish(struct sign_scan *scan);
