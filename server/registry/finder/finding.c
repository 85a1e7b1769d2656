#include "registry/finder/finding.h"

#include "compat/cuda_rules.h"

static bool explain_kernels(struct inquiry *inquiry, const struct clue *clue,
                            struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    const char *have = clue->have.count ? dotted_text(arena, clue->have)
                                        : pairs_get(inquiry->machine, "cc"),
               *need = dotted_text(arena, clue->need);

    finding->kind = "gpu";
    finding->cause = have ? SAY(arena, "cause.kernels-for", have) : SAID("cause.kernels");
    if (need)
        finding->cause = SAY(arena, "join.sentences", finding->cause,
                             SAY(arena, "cause.least-capability", need));
    finding->cure = SAY(arena, "cure.kernels", inquiry->snapshot->op->base.text,
                        have ? text_format(arena, "cc=%s", have) : "gpu=NAME");
    return inquiry_offer(inquiry, "sass", "cc", have, &finding->builds);
}

static bool explain_cudnn(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    const char *have = dotted_text(arena, clue->have), *need = dotted_text(arena, clue->need);

    finding->kind = "cudnn";
    finding->cause =
        have && need ? SAY(arena, "cause.cudnn-versions", have, need) : SAID("cause.cudnn");
    finding->cure = SAY(arena, "cure.cudnn", need ? need : SAID("part.as-named"));
    return inquiry_offer(inquiry, "cudnn", "cudnn", have, &finding->builds);
}

static void add_driver_need(struct arena *arena, struct dotted cuda, struct strings *needs)
{
    const char *on_linux = cuda_oldest_driver(cuda, SYSTEM_LINUX),
               *on_windows = cuda_oldest_driver(cuda, SYSTEM_WINDOWS);

    if (on_linux && on_windows)
        strings_add(
            arena, needs,
            SAY(arena, "cure.driver-versions", dotted_text(arena, cuda), on_linux, on_windows));
}

/* The message rarely names the CUDA, so the hosted builds stand in for it. */
static bool explain_driver(struct inquiry *inquiry, const struct clue *clue,
                           struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    struct strings cure = {0};
    struct builds hosted = {0};
    struct inquiry anywhere = *inquiry;

    PUSH(arena, cure, SAY(arena, "cure.driver", inquiry->snapshot->op->base.text));
    add_driver_need(arena, clue->need, &cure);
    anywhere.machine = (struct pairs){0};
    if (cure.count == 1
        && !inquiry_builds(&anywhere, &(struct wanted){.having = CUDA_KEY}, &hosted))
        return false;
    EACH(build, hosted)
        add_driver_need(arena, dotted_parse(facts_get(build->package.facts, CUDA_KEY)), &cure);
    finding->kind = "driver";
    finding->cause = SAID("cause.driver");
    finding->cure = message_make(arena, "join.sentences", cure);
    return inquiry_offer(inquiry, CUDA_KEY, "driver", pairs_get(inquiry->machine, "driver"),
                         &finding->builds);
}

static bool explain_glibc(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    struct dotted older = dotted_cut(clue->need, 2);
    const char *need = dotted_text(arena, clue->need);

    older.part[1]--;
    finding->kind = "glibc";
    finding->cause = SAY(arena, "cause.glibc", need ? need : SAID("part.some-version"));
    finding->cure = SAY(arena, "cure.glibc", inquiry->snapshot->op->base.text);
    return inquiry_offer(inquiry, "glibc", "glibc", dotted_text(arena, older), &finding->builds);
}

static bool explain_tags(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    const char *given = clue->name, *repaired = filename_repair(arena, given ? given : "");
    struct filename name;
    struct error ignored;

    finding->kind = "tags";
    finding->cause = SAID("cause.tags");
    finding->cure = SAID("cure.tags");
    if (!given || !filename_parse(arena, repaired, &name, &ignored))
        return true;
    if (!text_equal(repaired, text_base_name(given))) {
        finding->cause = SAID("cause.saved-name");
        finding->cure = SAY(arena, "cure.saved-name", repaired);
        return true;
    }
    finding->cause = SAY(arena, "join.sentences",
                         SAY(arena, "cause.these-tags", message_make(arena, "join.or", name.python),
                             message_make(arena, "join.or", name.abi),
                             message_make(arena, "join.or", name.platform)),
                         strings_contain(name.python, "cp27") ? SAID("cause.unicode-width") : NULL);
    return true;
}

static bool explain_instruction(struct inquiry *inquiry, const struct clue *clue,
                                struct finding *finding)
{
    const char *have = pairs_get(inquiry->machine, "simd");

    (void)clue;
    *finding =
        (struct finding){.kind = "simd", .cause = SAID("cause.simd"), .cure = SAID("cure.simd")};
    return inquiry_offer(inquiry, "simd", "simd", have ? have : "sse4", &finding->builds);
}

static bool explain_renamed(struct inquiry *inquiry, const struct clue *clue,
                            struct finding *finding)
{
    (void)inquiry, (void)clue;
    *finding = (struct finding){
        .kind = "renamed", .cause = SAID("cause.renamed"), .cure = SAID("cure.renamed")};
    return true;
}

/* A build with compiled code for the GPU leaves the driver nothing to compile. */
static bool explain_ptx(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct op *op = inquiry->snapshot->op;

    (void)clue;
    *finding = (struct finding){.kind = "driver",
                                .cause = SAID("cause.ptx"),
                                .cure = SAY(op->arena, "cure.ptx", op->base.text)};
    return inquiry_offer(inquiry, "sass", "cc", pairs_get(inquiry->machine, "cc"),
                         &finding->builds);
}

static bool explain_hip_kernels(struct inquiry *inquiry, const struct clue *clue,
                                struct finding *finding)
{
    struct op *op = inquiry->snapshot->op;
    const char *have = pairs_get(inquiry->machine, "gfx");

    (void)clue;
    *finding = (struct finding){
        .kind = "gpu",
        .cause = SAID("cause.hip-kernels"),
        .cure = SAY(op->arena, "cure.hip-kernels", op->base.text, have ? have : "gfxNNN")};
    return have ? inquiry_offer(inquiry, "gfx", "gfx", have, &finding->builds)
                : inquiry_builds(inquiry, &(struct wanted){.having = "gfx"}, &finding->builds);
}

static bool explain_glibcxx(struct inquiry *inquiry, const struct clue *clue,
                            struct finding *finding)
{
    struct op *op = inquiry->snapshot->op;
    struct dotted older =
        clue->need.count == 3 && clue->need.part[2] ? clue->need : (struct dotted){0};
    const char *need =
        clue->need.count ? text_format(op->arena, "GLIBCXX_%s", dotted_text(op->arena, clue->need))
                         : SAID("part.newer-interface");

    older.part[2]--;
    *finding = (struct finding){.kind = "glibcxx",
                                .cause = SAY(op->arena, "cause.glibcxx", need),
                                .cure = SAY(op->arena, "cure.glibcxx", op->base.text)};
    return inquiry_offer(inquiry, "glibcxx", "glibcxx", dotted_text(op->arena, older),
                         &finding->builds);
}

static bool explain_nvjitlink(struct inquiry *inquiry, const struct clue *clue,
                              struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;

    *finding = (struct finding){
        .kind = "library",
        .cause = SAY(arena, "cause.nvjitlink",
                     clue->need.count ? dotted_text(arena, clue->need) : SAID("part.as-needed")),
        .cure = SAID("cure.nvjitlink")};
    return true;
}

static bool explain_dll_need(struct inquiry *inquiry, const struct clue *clue,
                             struct finding *finding)
{
    *finding = (struct finding){.kind = "library",
                                .cause = SAY(inquiry->snapshot->op->arena, "cause.dll-need",
                                             clue->name ? clue->name : SAID("part.a-dll")),
                                .cure = SAID("cure.dll-need")};
    return true;
}

bool finding_explain(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    static explaining *const explainers[CLUE_COUNT] = {
        [CLUE_LIBRARY] = finding_explain_library,
        [CLUE_NO_KERNEL] = explain_kernels,
        [CLUE_CUDNN] = explain_cudnn,
        [CLUE_DRIVER] = explain_driver,
        [CLUE_INSTRUCTION] = explain_instruction,
        [CLUE_GLIBC] = explain_glibc,
        [CLUE_TORCH_ABI] = finding_explain_torch_abi,
        [CLUE_RENAMED] = explain_renamed,
        [CLUE_TAGS] = explain_tags,
        [CLUE_PTX] = explain_ptx,
        [CLUE_NO_HIP_KERNEL] = explain_hip_kernels,
        [CLUE_GLIBCXX] = explain_glibcxx,
        [CLUE_NVJITLINK] = explain_nvjitlink,
        [CLUE_DLL] = finding_explain_dll,
        [CLUE_DLL_NEED] = explain_dll_need,
        [CLUE_OPERATOR] = finding_explain_operator,
        [CLUE_TORCH_CUDA] = finding_explain_torch_cuda,
        [CLUE_OTHER_TORCH] = finding_explain_other_torch,
        [CLUE_CPU_TORCH] = finding_explain_cpu_torch,
    };

    return explainers[clue->kind](inquiry, clue, finding);
}
