/* The judges of CUDA, its toolkit, cuDNN and ROCm. */
#include "compat/cuda_rules.h"
#include "compat/judge.h"

static void judge_version(struct judge *judge, enum answer answer, const char *built,
                          const char *title, struct dotted asked)
{
    if (answer == ANSWER_NO)
        JUDGE_SAY(judge, VERDICT_NO, "reason.version", title, built,
                  dotted_text(judge->arena, asked));
    else if (answer == ANSWER_UNKNOWN && built)
        JUDGE_SAY(judge, VERDICT_UNKNOWN, "reason.minor-version-unknown", title, built,
                  dotted_text(judge->arena, asked));
    else if (answer == ANSWER_UNKNOWN)
        JUDGE_SAY(judge, VERDICT_UNKNOWN, "reason.version-unknown", title);
}

/* Torch loads its own libraries before an extension's, and its support wheels are those. */
static bool comes_with_torch(const struct judge *judge)
{
    return judge->notes.supports_torch || torch_is_extension(judge->package);
}

static enum answer same_major(struct dotted built, struct dotted asked)
{
    return dotted_is(built, dotted_cut(asked, 1));
}

/* Where the CUDA is only traced, its maker may mean the build for more: CuPy and JAX for a whole
 * major. */
static enum answer soften(const struct judge *judge, enum answer answer, struct dotted built,
                          struct dotted asked)
{
    const char *traced = judge_fact(judge, "cuda.traced");
    int order = COMPARE(asked.part[0], built.part[0]);

    return answer == ANSWER_NO && traced && built.part[0] >= CUDA_MINOR_COMPATIBLE
                   && (!order || (order > 0 && text_equal(traced, "floor")))
               ? ANSWER_UNKNOWN
               : answer;
}

static enum answer is_built_for(const struct judge *judge, struct dotted built, struct dotted asked)
{
    /* One torch pins support wheels of several minors. */
    if (judge->notes.supports_torch)
        return built.count ? same_major(built, asked) : ANSWER_YES;
    return soften(judge, dotted_is(built, asked), built, asked);
}

static enum answer runs_with_toolkit(const struct judge *judge, struct dotted built,
                                     struct dotted toolkit)
{
    const char *need = judge_fact(judge, "toolkit.need");

    if (comes_with_torch(judge)
        || (need ? text_equal(need, "none") : judge_fact_lists(judge, "brings", CUDA_KEY)))
        return ANSWER_YES;
    return soften(judge, cuda_runs_with_toolkit(built, toolkit, text_equal(need, "major")), built,
                  toolkit);
}

void judge_cuda(struct judge *judge)
{
    const char *built = judge_fact(judge, CUDA_KEY);
    struct dotted release = selectors_version(judge->selectors, CUDA_KEY),
                  toolkit = selectors_version(judge->selectors, "toolkit");

    if (!judge_is_for(judge, ACCELERATOR_CUDA))
        return;
    if (release.count)
        judge_version(judge, is_built_for(judge, dotted_parse(built), release), built, "CUDA",
                      release);
    if (toolkit.count)
        judge_version(judge, runs_with_toolkit(judge, dotted_parse(built), toolkit), built, "CUDA",
                      toolkit);
}

void judge_cudnn(struct judge *judge)
{
    const char *built = judge_fact(judge, "cudnn");
    struct dotted installed = selectors_version(judge->selectors, "cudnn");

    if (judge_is_for(judge, ACCELERATOR_CUDA) && judge_loads_installed_cudnn(judge))
        judge_version(judge,
                      cuda_runs_with_cudnn(&judge->package->name, dotted_parse(built), installed),
                      built, "cuDNN", installed);
}

bool judge_loads_installed_cudnn(const struct judge *judge)
{
    return !comes_with_torch(judge) && !judge->notes.has_optional_cudnn
           && !judge_fact_lists(judge, "brings", "cudnn")
           && (judge_fact(judge, "cudnn") || !judge_fact(judge, "cudnn.unused"));
}

/* HIP keeps its interface within a major. */
void judge_rocm(struct judge *judge)
{
    struct dotted built = judge_channel(judge, ACCELERATOR_ROCM).version,
                  installed = selectors_version(judge->selectors, ROCM_KEY);
    enum answer answer = same_major(built, installed);

    if (judge_is_for(judge, ACCELERATOR_ROCM) && !comes_with_torch(judge)
        && !judge_fact_lists(judge, "brings", ROCM_KEY))
        judge_version(judge, answer == ANSWER_YES ? dotted_reaches(installed, built) : answer,
                      dotted_text(judge->arena, built), "ROCm", installed);
}
