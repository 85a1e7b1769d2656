#include "registry/finder/finding.h"

#include "compat/cuda_rules.h"

/* Offers the builds that have a fact and fit one selector; none if that has no usable value. */
static bool offer(struct inquiry *inquiry, const char *fact, const char *key, const char *value,
                  struct finding *finding)
{
    struct wanted wanted = {.having = fact};
    struct error ignored;

    return !value
           || !selectors_add(inquiry->snapshot->op->arena, &wanted.selectors, key, value, &ignored)
           || inquiry_builds(inquiry, &wanted, &finding->builds);
}

static bool explain_kernels(struct inquiry *inquiry, const struct clue *clue,
                            struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    const char *have = dotted_text(arena, clue->have), *need = dotted_text(arena, clue->need);

    finding->kind = "gpu";
    finding->cause = have ? SAY(arena, "cause.kernels-for", have) : SAID("cause.kernels");
    if (need)
        finding->cause = SAY(arena, "join.sentences", finding->cause,
                             SAY(arena, "cause.least-capability", need));
    finding->cure = SAY(arena, "cure.kernels", inquiry->snapshot->op->base.text,
                        have ? text_format(arena, "cc=%s", have) : "gpu=NAME");
    return offer(inquiry, "sass", "cc", have, finding);
}

static bool explain_cudnn(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    const char *have = dotted_text(arena, clue->have), *need = dotted_text(arena, clue->need);

    finding->kind = "cudnn";
    finding->cause =
        have && need ? SAY(arena, "cause.cudnn-versions", have, need) : SAID("cause.cudnn");
    finding->cure = SAY(arena, "cure.cudnn", need ? need : SAID("part.as-named"));
    return offer(inquiry, "cudnn", "cudnn", have, finding);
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

    PUSH(arena, cure, SAY(arena, "cure.driver", inquiry->snapshot->op->base.text));
    add_driver_need(arena, clue->need, &cure);
    if (cure.count == 1 && !inquiry_builds(inquiry, &(struct wanted){.having = "cuda"}, &hosted))
        return false;
    EACH(build, hosted)
        add_driver_need(arena, dotted_parse(facts_get(build->package.facts, "cuda")), &cure);
    finding->kind = "driver";
    finding->cause = SAID("cause.driver");
    finding->cure = message_make(arena, "join.sentences", cure);
    return true;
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
    return offer(inquiry, "glibc", "glibc", dotted_text(arena, older), finding);
}

static void explain_tags(struct arena *arena, const char *given, struct finding *finding)
{
    const char *repaired = filename_repair(arena, given ? given : "");
    struct filename name;
    struct error ignored;

    finding->kind = "tags";
    finding->cause = SAID("cause.tags");
    finding->cure = SAID("cure.tags");
    if (!given || !filename_parse(arena, repaired, &name, &ignored))
        return;
    if (!text_equal(repaired, text_base_name(given))) {
        finding->cause = SAID("cause.saved-name");
        finding->cure = SAY(arena, "cure.saved-name", repaired);
        return;
    }
    finding->cause = SAY(arena, "join.sentences",
                         SAY(arena, "cause.these-tags", message_make(arena, "join.or", name.python),
                             message_make(arena, "join.or", name.abi),
                             message_make(arena, "join.or", name.platform)),
                         strings_contain(name.python, "cp27") ? SAID("cause.unicode-width") : NULL);
}

bool finding_explain(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    switch (clue->kind) {
    case CLUE_LIBRARY:
        return finding_explain_library(inquiry, clue->name, finding);
    case CLUE_NO_KERNEL:
        return explain_kernels(inquiry, clue, finding);
    case CLUE_CUDNN:
        return explain_cudnn(inquiry, clue, finding);
    case CLUE_DRIVER:
        return explain_driver(inquiry, clue, finding);
    case CLUE_GLIBC:
        return explain_glibc(inquiry, clue, finding);
    case CLUE_INSTRUCTION:
        *finding = (struct finding){
            .kind = "simd", .cause = SAID("cause.simd"), .cure = SAID("cure.simd")};
        return offer(inquiry, "simd", "simd", "sse4", finding);
    case CLUE_TORCH_ABI:
        *finding = (struct finding){
            .kind = "torch", .cause = SAID("cause.torch"), .cure = SAID("cure.torch")};
        return inquiry_builds(inquiry, &(struct wanted){.having = LABEL_PREFIX "torch"},
                              &finding->builds);
    case CLUE_RENAMED:
        *finding = (struct finding){
            .kind = "renamed", .cause = SAID("cause.renamed"), .cure = SAID("cure.renamed")};
        return true;
    case CLUE_TAGS:
        explain_tags(inquiry->snapshot->op->arena, clue->name, finding);
        return true;
    }
    return true;
}
