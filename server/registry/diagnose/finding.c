#include "registry/diagnose/finding.h"

#include "compat/cuda_rules.h"
#include "compat/project_notes.h"

static const char *told(const struct finding *finding, const char *key)
{
    return pairs_get(finding->inquiry.machine, key);
}

static bool offer(struct finding *finding, const char *fact, const char *key, const char *value)
{
    return inquiry_offer(&finding->inquiry, fact, key, value, &finding->builds);
}

/* What the error itself says of the machine counts before the rest of the text. */
static void learn(struct finding *finding, const char *key, const char *value)
{
    finding->inquiry.machine = pairs_without(finding->arena, finding->inquiry.machine, key);
    pairs_add(finding->arena, &finding->inquiry.machine, key, value);
}

static bool explain_harmless(struct finding *finding)
{
    finding->kind = "harmless";
    finding->cause =
        SAY(finding->arena, "cause.harmless", dotted_text(finding->arena, finding->symptom->need),
            dotted_text(finding->arena, finding->symptom->have));
    finding->cure = SAID("cure.harmless");
    return true;
}

/* A build refuses a GPU that is newer than those it knows in the same words. */
static bool explain_flash_attention(struct finding *finding)
{
    enum { AMPERE = 8 };
    const char *have = told(finding, "cc");

    if (dotted_prefix(have ? have : "", NULL).part[0] < AMPERE)
        return true;
    finding->cause = SAY(finding->arena, "cause.kernels-for", have);
    finding->cure = SAY(finding->arena, "cure.kernels", inquiry_way(&finding->inquiry, "cc"));
    return offer(finding, "sass", "cc", have);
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

static explaining *const explainers[SYMPTOM_COUNT] = {
    [SYMPTOM_LIBRARY] = finding_explain_library,
    [SYMPTOM_NO_KERNEL] = explain_kernels,
    [SYMPTOM_HARMLESS] = explain_harmless,
    [SYMPTOM_CUDNN] = explain_cudnn,
    [SYMPTOM_DRIVER] = explain_driver,
    [SYMPTOM_INSTRUCTION] = explain_instruction,
    [SYMPTOM_GLIBC] = explain_glibc,
    [SYMPTOM_TORCH_ABI] = finding_explain_torch_abi,
    [SYMPTOM_TAGS] = explain_tags,
    [SYMPTOM_PTX] = explain_ptx,
    [SYMPTOM_NO_HIP_KERNEL] = explain_hip_kernels,
    [SYMPTOM_GLIBCXX] = explain_glibcxx,
    [SYMPTOM_NVJITLINK] = explain_nvjitlink,
    [SYMPTOM_DLL] = finding_explain_dll,
    [SYMPTOM_DLL_DEPENDENCY] = explain_dll_dependency,
    [SYMPTOM_OPERATOR] = finding_explain_operator,
    [SYMPTOM_TORCH_CUDA] = finding_explain_torch_cuda,
    [SYMPTOM_OTHER_TORCH] = finding_explain_other_torch,
    [SYMPTOM_CPU_TORCH] = finding_explain_cpu_torch,
    [SYMPTOM_FLASH_ATTENTION] = explain_flash_attention,
};

/* Makes the row's selector part of the way to install, and offers the builds for it. */
static bool follow_selector(struct finding *finding, const char *selector, const char **keys)
{
    struct strings values = finding->symptom->values,
                   parts = text_split(finding->arena, selector, "=");
    const char *key = parts.items[0],
               *value = text_equal(parts.items[1], "{2}") ? values.items[1] : parts.items[1];

    /* The torch that is installed is the one to be replaced. */
    if (strings_contain(finding->inquiry.projects, TORCH_PROJECT))
        finding->inquiry.machine = pairs_without(finding->arena, finding->inquiry.machine, "torch");
    *keys = text_format(finding->arena, "%s %s", key, told(finding, "torch") ? "torch" : "");
    learn(finding, key, value);
    return offer(finding, text_equal(key, CUDA_KEY) ? key : NULL, key, value);
}

bool finding_explain(const struct inquiry *inquiry, const struct symptom *symptom,
                     struct finding *finding)
{
    struct arena *arena = inquiry->ctx->op->arena;
    struct pairs row = symptom->row;
    const char *keys = pairs_get(row, "view"), *project = pairs_get(row, "project");
    struct strings arguments = {0};

    *finding = (struct finding){*inquiry, symptom, arena, .kind = pairs_get(row, "kind")};
    if (project)
        finding->inquiry = inquiry_about(inquiry, project_family(arena, project));
    if (symptom->kind == SYMPTOM_NO_KERNEL && symptom->have.count && !told(finding, "cc"))
        learn(finding, "cc", dotted_text(arena, symptom->have));
    if (pairs_get(row, "selector") && !follow_selector(finding, pairs_get(row, "selector"), &keys))
        return false;
    PUSH(arena, arguments, inquiry_way(&finding->inquiry, keys ? keys : ""));
    PUSH_ALL(arena, arguments, symptom->values);
    if (pairs_get(row, "cause"))
        finding->cause = message_make(arena, pairs_get(row, "cause"), symptom->values);
    if (pairs_get(row, "cure"))
        finding->cure = message_make(arena, pairs_get(row, "cure"), arguments);
    return !explainers[symptom->kind] || explainers[symptom->kind](finding);
}
