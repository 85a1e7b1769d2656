/* Finds CUDA's containers of GPU code anywhere in a stream of bytes. */
#pragma once

#include "inspect/inflater.h"
#include "pkg/dotted.h"
#include "pkg/kernels.h"

/* Distinct sets of targets in one wheel. NVIDIA's largest libraries have a few dozen. */
enum { FATBIN_MAX_GROUPS = 256 };

struct fatbins {
    struct kernels kernels;
    uint64_t size;          /* of all their entries */
    struct dotted compiler; /* the newest CUDA that a sample of their SASS names */
    const char *fault;      /* why some may have been missed, or NULL */
};

/* The scan lives in `scratch`, and what it adds to `found` in `arena`. */
struct fatbin_scan *fatbin_scan_start(struct arena *scratch, struct arena *arena,
                                      struct fatbins *found);

/* The result does not depend on where the chunks were cut. */
void fatbin_scan_add(struct fatbin_scan *scan, struct chunk chunk);
void fatbin_scan_finish(struct fatbin_scan *scan);

/* The same for bytes that are all at hand. Of most entries it touches only the header. */
void fatbin_scan_whole(struct arena *arena, struct chunk bytes, struct fatbins *found);
