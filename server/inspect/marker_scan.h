/* Finds, anywhere in a stream of bytes, HIP's bundles and the texts that tell how CUDA is used. */
#pragma once

#include "base/text.h"
#include "inspect/inflater.h"
#include "pkg/dotted.h"

struct gfx_group {
    const char *targets; /* as the fact "gfx" */
    int64_t bundles;
};

struct markers {
    struct LIST_OF(struct gfx_group) gfx;
    struct strings libraries; /* of a GPU's maker, which it links or may open */
    struct dotted assembler;  /* the release of CUDA's tools that it names first */
    bool has_runtime;         /* CUDA's own */
    bool is_module;           /* Python can import it */
    bool loads_kernels;       /* it names the driver's function for that */
    bool calls_compiler;      /* it names NVRTC's or hipRTC's */
    bool writes_ptx;          /* it has PTX with a place for the GPU */
    bool has_triton_kernel;   /* as Python source */
    bool has_cpu_switch;      /* it has the string "CPU", as the name of a device */
    /* The least of each that a message asks for, as it refuses a GPU or a driver as too old. */
    struct dotted least_cc, least_cuda;
    const char *fault; /* why some bundles may have been missed, or NULL */
};

/* The scan lives in `scratch`, and what it adds to `found` in `arena`. */
struct marker_scan *marker_scan_start(struct arena *scratch, struct arena *arena,
                                      struct markers *found);

/* The result does not depend on where the chunks were cut. */
void marker_scan_add(struct marker_scan *scan, struct chunk chunk);
void marker_scan_finish(struct marker_scan *scan);
