/* From a scan of a wheel's members to its facts. Each kind of evidence has its own file, and
 * wheel_facts_settle takes them from the strongest to the weakest. */
#pragma once

#include "inspect/library.h"
#include "inspect/member_scan.h"
#include "pkg/metadata.h"

struct wheel {
    struct arena *arena;
    struct package *package;
    const struct zipfile *zipfile;
    struct member_scan scan;
    const char *dropped_local; /* see naming.h */
    struct about about;        /* empty unless its members are at hand */
    json_t *variant;           /* its variant.json, if its name has a label */

    /* Gathered on the way. */
    struct strings brings, bringers;
    struct {
        struct targets targets;
        const char *source; /* of those */
        bool tells_ptx;
        const char *torch, *torch_source;
        bool opens_libraries;
    } configured;           /* what build files say */
    struct dotted compiler; /* the CUDA that its GPU code names */
    bool is_compiler_sure, links_several_cudas;
    bool has_compiler;          /* of its own */
    bool is_kernel_sources;     /* much of it is kernels, in Triton or CUDA C++ */
    struct strings bundled;     /* the names of its binaries, sorted without regard to case */
    const struct finding *lead; /* the member of its own that its GPUs are judged by; or NULL */
    struct {
        const char *source;
        bool has_triton;
        bool has_libraries; /* among them, one that gives it the toolkit's */
    } required;             /* wheels for CUDA */
};

/* Sets `variant`. `folder` is the .dist-info. */
MUST_CHECK bool variant_facts_read(struct wheel *wheel, const char *folder, struct error *err);
/* Fills in the package's facts and warnings. */
void wheel_facts_settle(struct wheel *wheel);

/* The rest serves the files behind wheel_facts_settle. */

/* As facts_offer. A fact of one maker also offers the accelerator. */
void wheel_offer(struct wheel *wheel, const char *key, const char *value, const char *source);
/* For evidence too weak to offer the accelerator, or to be warned of if it is contradicted. */
void wheel_hint(struct wheel *wheel, const char *key, const char *value, const char *source);
void wheel_warn(struct wheel *wheel, const char *warning);

/* Notes that "cuda" or "cudnn" comes with the wheel. */
void wheel_brings(struct wheel *wheel, const char *what, const char *source);
void wheel_state_brings(struct wheel *wheel);

/* Is it a program or library for a system and architecture that the wheel's tags name? */
bool wheel_is_tagged_for(const struct wheel *wheel, const struct binary *binary);

/* False unless the line is a requirement whose marker holds on the wheel's platform. */
MUST_CHECK bool wheel_requirement(const struct wheel *wheel, struct arena *arena, const char *line,
                                  struct requirement *requirement);
const char *wheel_requirement_source(const struct wheel *wheel,
                                     const struct requirement *requirement);

void wheel_list_bundled(struct wheel *wheel);

/* After that: is there a binary of this name in the wheel? */
bool wheel_bundles(const struct wheel *wheel, const char *name);

/* What a member's file name or soname says of it. */
struct library wheel_library_of(struct arena *arena, const struct finding *finding);

/* Is it one of NVIDIA's or AMD's libraries? */
bool wheel_is_vendors(const struct finding *finding);

/* Is it part of NVIDIA's profiler, which says nothing of the wheel that bundles it? */
bool wheel_is_profiler(const struct finding *finding);

/* Does it link a torch that lies outside the wheel? */
bool wheel_links_torch(const struct wheel *wheel, const struct finding *finding);

/* Notes that the wheel serves that maker, beside whatever else it serves. */
void wheel_serves(struct wheel *wheel, enum accelerator maker, const char *source);

void alternative_facts_offer(struct wheel *wheel);   /* libraries of which it loads one */
void link_facts_offer(struct wheel *wheel);          /* needs, and what their names prove */
void link_facts_offer_bundled(struct wheel *wheel);  /* NVIDIA's and AMD's libraries in the wheel */
void kernel_facts_offer(struct wheel *wheel);        /* sass, ptx, kernels */
void kernel_facts_offer_traces(struct wheel *wheel); /* the CUDA that compiled them */
void rocm_facts_offer(struct wheel *wheel);          /* gfx */
void rocm_facts_offer_required(struct wheel *wheel); /* gfx and ROCm that other wheels bring */
void xpu_facts_offer(struct wheel *wheel);           /* links to Intel's runtime, or its wheels */
void requirement_facts_offer(struct wheel *wheel);   /* wheels for CUDA that it requires */
void requirement_facts_offer_weakest(struct wheel *wheel); /* its own version, and floors */
void torch_facts_offer_linked(struct wheel *wheel);        /* what its symbols say of torch */
void torch_facts_offer(struct wheel *wheel);               /* which torch it is for */
void compiler_facts_offer(struct wheel *wheel);            /* kernels that are made at run time */
void stated_facts_offer(struct wheel *wheel);      /* floors in its description and messages */
void toolkit_facts_offer(struct wheel *wheel);     /* what it needs of an installed toolkit */
void without_gpu_facts_offer(struct wheel *wheel); /* without_gpu */
void platform_facts_offer(struct wheel *wheel); /* glibc, macos, and tags that promise too much */
void import_facts_offer(struct wheel *wheel);
void variant_facts_offer(struct wheel *wheel);
void tabled_facts_offer(struct wheel *wheel); /* only for a wheel that has not been read */

/* What most of a member's fatbins, or bundles, are for. Empty if it has none. */
struct kernels kernel_facts_of_member(struct arena *arena, const struct finding *finding);
const char *rocm_facts_of_member(const struct finding *finding);
