#include "registry/finder/finding.h"

#include "compat/cuda_rules.h"
#include "registry/finder/finding_library.h"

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
    finding->cause =
        have ? text_format(
            arena, "The build has no code for this GPU, whose compute capability is %s.", have)
             : "The build has no code for this GPU.";
    if (need)
        finding->cause =
            text_format(arena, "%s It needs at least compute capability %s.", finding->cause, need);
    finding->cure = text_format(arena,
                                "Install through the view for your GPU, %s/%s/simple/, which lists "
                                "only builds that run on it.",
                                inquiry->snapshot->op->base.text,
                                have ? text_format(arena, "cc=%s", have) : "gpu=NAME");
    return offer(inquiry, "sass", "cc", have, finding);
}

static bool explain_cudnn(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    const char *have = dotted_text(arena, clue->have), *need = dotted_text(arena, clue->need);

    finding->kind = "cudnn";
    finding->cause =
        have && need ? text_format(
            arena, "cuDNN %s is installed, but the build was made with cuDNN %s.", have, need)
                     : "The installed cuDNN is not the one that the build was made with.";
    finding->cure = text_format(arena, "Install cuDNN %s, or a build for the cuDNN that you have.",
                                need ? need : "as the build names it");
    return offer(inquiry, "cudnn", "cudnn", have, finding);
}

static void add_driver_need(struct arena *arena, struct dotted cuda, struct strings *needs)
{
    const char *on_linux = cuda_oldest_driver(cuda, SYSTEM_LINUX),
               *on_windows = cuda_oldest_driver(cuda, SYSTEM_WINDOWS);

    if (on_linux && on_windows)
        strings_add(arena, needs,
                    text_format(arena, " CUDA %s needs driver %s on Linux and %s on Windows.",
                                dotted_text(arena, cuda), on_linux, on_windows));
}

/* The message rarely names the CUDA, so the hosted builds stand in for it. */
static bool explain_driver(struct inquiry *inquiry, const struct clue *clue,
                           struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    struct strings needs = {0};
    struct builds hosted = {0};

    add_driver_need(arena, clue->need, &needs);
    if (!needs.count && !inquiry_builds(inquiry, &(struct wanted){.having = "cuda"}, &hosted))
        return false;
    EACH(build, hosted)
        add_driver_need(arena, dotted_parse(facts_get(build->package.facts, "cuda")), &needs);
    finding->kind = "driver";
    finding->cause = "The NVIDIA driver is older than the CUDA runtime that the build uses.";
    finding->cure = text_format(arena,
                                "Update the driver, or install through %s/driver=VERSION/simple/ "
                                "to get a build for an older CUDA.%s",
                                inquiry->snapshot->op->base.text, strings_join(arena, needs, ""));
    return true;
}

static bool explain_glibc(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    struct dotted older = dotted_cut(clue->need, 2);
    const char *need = dotted_text(arena, clue->need);

    older.part[1]--;
    finding->kind = "glibc";
    finding->cause =
        text_format(arena, "The build needs glibc %s, which is newer than this system's.",
                    need ? need : "in a version");
    finding->cure = text_format(arena,
                                "See yours with 'ldd --version' and install through "
                                "%s/glibc=VERSION/simple/, or use a newer system.",
                                inquiry->snapshot->op->base.text);
    return offer(inquiry, "glibc", "glibc", dotted_text(arena, older), finding);
}

static void explain_tags(struct arena *arena, const char *given, struct finding *finding)
{
    const char *repaired = filename_repair(arena, given ? given : "");
    struct filename name;
    struct error ignored;

    finding->kind = "tags";
    finding->cause = "The wheel's name says that it is for another Python, ABI or platform.";
    finding->cure = "Compare its tags with those of 'pip debug --verbose', or let pip choose "
                    "through the index.";
    if (!given || !filename_parse(arena, repaired, &name, &ignored))
        return;
    if (!text_equal(repaired, text_base_name(given))) {
        finding->cause =
            "The file's name was changed when it was saved, and pip reads the tags from the name.";
        finding->cure = text_format(arena, "Rename it to %s.", repaired);
        return;
    }
    finding->cause = text_format(
        arena, "The wheel is for Python %s with the ABI %s on %s, and this Python is not.%s",
        strings_join(arena, name.python, " or "), strings_join(arena, name.abi, " or "),
        strings_join(arena, name.platform, " or "),
        strings_contain(name.python, "cp27")
            ? " Python 2.7 comes as cp27m (narrow Unicode) or cp27mu (wide), which do not mix."
            : "");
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
            .kind = "simd",
            .cause = "The build uses CPU instructions, such as AVX or AVX2, that this CPU lacks.",
            .cure = "Install through a view with your CPU's level: simd=sse2, sse4, avx, avx2 or "
                    "avx512."};
        return offer(inquiry, "simd", "simd", "sse4", finding);
    case CLUE_TORCH_ABI:
        *finding = (struct finding){
            .kind = "torch",
            .cause =
                "The extension was built for another version of torch, or for its other C++ ABI.",
            .cure = "Install the build whose label.torch and label.cxx11abi are those of your "
                    "torch; its command pins torch."};
        return inquiry_builds(inquiry, &(struct wanted){.having = LABEL_PREFIX "torch"},
                              &finding->builds);
    case CLUE_RENAMED:
        *finding = (struct finding){.kind = "renamed",
                                    .cause = "A local version such as +cu121 was added to the "
                                             "file's name, but not to its metadata.",
                                    .cure = "Remove it from the name, or upload the file here: it "
                                            "is then served under the name that pip accepts."};
        return true;
    case CLUE_TAGS:
        explain_tags(inquiry->snapshot->op->arena, clue->name, finding);
        return true;
    }
    return true;
}
