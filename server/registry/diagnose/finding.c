#include "registry/diagnose/finding.h"

#include "compat/cuda_rules.h"

static const char *told(const struct finding *finding, const char *key)
{
    return pairs_get(finding->inquiry.machine, key);
}

static bool offer(struct finding *finding, const char *fact, const char *key, const char *value)
{
    return inquiry_offer(&finding->inquiry, fact, key, value, &finding->builds);
}

static bool explain_kernels(struct finding *finding)
{
    const struct symptom *symptom = finding->symptom;
    struct arena *arena = finding->arena;
    const char *have =
                   symptom->have.count ? dotted_text(arena, symptom->have) : told(finding, "cc"),
               *need = dotted_text(arena, symptom->need);

    finding->cause = have ? SAY(arena, "cause.kernels-for", have) : SAID("cause.kernels");
    if (need)
        finding->cause = SAY(arena, "join.sentences", finding->cause,
                             SAY(arena, "cause.least-capability", need));
    finding->cure = SAY(arena, "cure.kernels", finding->base,
                        have ? text_format(arena, "cc=%s", have) : "gpu=NAME");
    return offer(finding, "sass", "cc", have);
}

static bool explain_cudnn(struct finding *finding)
{
    struct arena *arena = finding->arena;
    const char *have = dotted_text(arena, finding->symptom->have),
               *need = dotted_text(arena, finding->symptom->need);

    finding->cause =
        have && need ? SAY(arena, "cause.cudnn-versions", have, need) : SAID("cause.cudnn");
    finding->cure = SAY(arena, "cure.cudnn", need ? need : SAID("part.as-named"));
    return offer(finding, "cudnn", "cudnn", have);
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
static bool explain_driver(struct finding *finding)
{
    struct arena *arena = finding->arena;
    struct strings cure = {0};
    struct builds hosted = {0};
    struct inquiry anywhere = finding->inquiry;

    PUSH(arena, cure, finding->cure);
    add_driver_need(arena, finding->symptom->need, &cure);
    anywhere.machine = (struct pairs){0};
    if (cure.count == 1
        && !inquiry_builds(&anywhere, &(struct build_criteria){.having = CUDA_KEY}, &hosted))
        return false;
    EACH(build, hosted)
        add_driver_need(arena, dotted_parse(facts_get(build->package.facts, CUDA_KEY)), &cure);
    finding->cure = message_make(arena, "join.sentences", cure);
    return offer(finding, CUDA_KEY, "driver", told(finding, "driver"));
}

static bool explain_glibc(struct finding *finding)
{
    struct dotted older = dotted_cut(finding->symptom->need, 2);
    const char *need = dotted_text(finding->arena, finding->symptom->need);

    older.part[1]--;
    finding->cause = SAY(finding->arena, "cause.glibc", need ? need : SAID("part.some-version"));
    return offer(finding, "glibc", "glibc", dotted_text(finding->arena, older));
}

static bool explain_tags(struct finding *finding)
{
    struct arena *arena = finding->arena;
    const char *given = finding->symptom->name,
               *repaired = filename_repair(arena, given ? given : "");
    struct filename name;

    if (!given || !filename_parse(arena, repaired, &name, ERROR_IGNORED))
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

static bool explain_instruction(struct finding *finding)
{
    const char *have = told(finding, "simd");

    return offer(finding, "simd", "simd", have ? have : "sse4");
}

/* A build with compiled code for the GPU leaves the driver nothing to compile. */
static bool explain_ptx(struct finding *finding)
{
    return offer(finding, "sass", "cc", told(finding, "cc"));
}

static bool explain_hip_kernels(struct finding *finding)
{
    const char *have = told(finding, "gfx");

    finding->cure = SAY(finding->arena, "cure.hip-kernels", finding->base, have ? have : "gfxNNN");
    return have ? offer(finding, "gfx", "gfx", have)
                : inquiry_builds(&finding->inquiry, &(struct build_criteria){.having = "gfx"},
                                 &finding->builds);
}

static bool explain_glibcxx(struct finding *finding)
{
    struct arena *arena = finding->arena;
    struct dotted need = finding->symptom->need;
    struct dotted older = need.count == 3 && need.part[2] ? need : (struct dotted){0};

    older.part[2]--;
    finding->cause = SAY(arena, "cause.glibcxx",
                         need.count ? text_format(arena, "GLIBCXX_%s", dotted_text(arena, need))
                                    : SAID("part.newer-interface"));
    return offer(finding, "glibcxx", "glibcxx", dotted_text(arena, older));
}

static bool explain_nvjitlink(struct finding *finding)
{
    const char *need = dotted_text(finding->arena, finding->symptom->need);

    finding->cause = SAY(finding->arena, "cause.nvjitlink", need ? need : SAID("part.as-needed"));
    return true;
}

static bool explain_dll_dependency(struct finding *finding)
{
    const char *name = finding->symptom->name;

    finding->cause = SAY(finding->arena, "cause.dll-need", name ? name : SAID("part.a-dll"));
    return true;
}

/* The usual cause and cure, which `explain` may replace or supply. A cure can name the server. */
static const struct explanation {
    const char *kind, *cause, *cure;
    explaining *explain;
} explanations[SYMPTOM_COUNT] = {
    [SYMPTOM_LIBRARY] = {"library", .explain = finding_explain_library},
    [SYMPTOM_NO_KERNEL] = {"gpu", .explain = explain_kernels},
    [SYMPTOM_CUDNN] = {"cudnn", .explain = explain_cudnn},
    [SYMPTOM_DRIVER] = {"driver", "cause.driver", "cure.driver", explain_driver},
    [SYMPTOM_INSTRUCTION] = {"simd", "cause.simd", "cure.simd", explain_instruction},
    [SYMPTOM_GLIBC] = {"glibc", NULL, "cure.glibc", explain_glibc},
    [SYMPTOM_TORCH_ABI] = {"torch", "cause.torch", NULL, finding_explain_torch_abi},
    [SYMPTOM_RENAMED] = {"renamed", "cause.renamed", "cure.renamed", NULL},
    [SYMPTOM_TAGS] = {"tags", "cause.tags", "cure.tags", explain_tags},
    [SYMPTOM_PTX] = {"driver", "cause.ptx", "cure.ptx", explain_ptx},
    [SYMPTOM_NO_HIP_KERNEL] = {"gpu", "cause.hip-kernels", NULL, explain_hip_kernels},
    [SYMPTOM_GLIBCXX] = {"glibcxx", NULL, "cure.glibcxx", explain_glibcxx},
    [SYMPTOM_NVJITLINK] = {"library", NULL, "cure.nvjitlink", explain_nvjitlink},
    [SYMPTOM_DLL] = {"torch", .explain = finding_explain_dll},
    [SYMPTOM_DLL_DEPENDENCY] = {"library", NULL, "cure.dll-need", explain_dll_dependency},
    [SYMPTOM_OPERATOR] = {"torch", .explain = finding_explain_operator},
    [SYMPTOM_TORCH_CUDA] = {"torch", .explain = finding_explain_torch_cuda},
    [SYMPTOM_OTHER_TORCH] = {"torch", "cause.torch", NULL, finding_explain_other_torch},
    [SYMPTOM_CPU_TORCH] = {"torch", "cause.cpu-torch", "cure.cpu-torch", finding_explain_cpu_torch},
};

bool finding_explain(const struct inquiry *inquiry, const struct symptom *symptom,
                     struct finding *finding)
{
    const struct op *op = inquiry->ctx->op;
    const struct explanation *usual = &explanations[symptom->kind];

    *finding = (struct finding){*inquiry, symptom, op->arena, op->base.text, .kind = usual->kind};
    if (usual->cause)
        finding->cause = message_make(op->arena, usual->cause, (struct strings){0});
    if (usual->cure)
        finding->cure = SAY(op->arena, usual->cure, op->base.text);
    return !usual->explain || usual->explain(finding);
}
