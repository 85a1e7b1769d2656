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

/* A view does not know which extras are asked for, so it lists the build; see cuda_wheels.h. */
static bool may_bring(struct judge *judge, const char *key, const char *title)
{
    const char *extras = judge_fact(judge, key);

    if (extras)
        JUDGE_SAY(judge, VERDICT_UNKNOWN, "reason.needs-extra", title,
                  text_slice(judge->arena, extras, strcspn(extras, ",")));
    return extras;
}

/* A wheel that has not been read may bundle what the machine lacks. */
static void judge_installed(struct judge *judge, enum answer answer, const char *built,
                            const char *title, struct dotted installed)
{
    if (answer == ANSWER_NO && judge_fact(judge, "unread"))
        JUDGE_SAY(judge, VERDICT_UNKNOWN, "reason.version", title, built,
                  dotted_text(judge->arena, installed));
    else
        judge_version(judge, answer, built, title, installed);
}

/* Is it known to take something from an installed toolkit? */
static bool needs_toolkit(const struct judge *judge, struct dotted built)
{
    const char *need = judge_fact(judge, "toolkit.need");

    if (need)
        return !text_equal(need, "unknown");
    return built.count && !judge_fact(judge, "unread");
}

/* The installed toolkit is another, or there is none. */
static void judge_lack_of_toolkit(struct judge *judge, struct dotted toolkit)
{
    const char *built = judge_fact(judge, CUDA_KEY);
    struct channel own = {ACCELERATOR_CUDA, dotted_cut(dotted_parse(built), 1)},
                   torch = judge->selectors->torch.channel;

    if (may_bring(judge, "extras.cuda", "CUDA"))
        return;
    if (!needs_toolkit(judge, dotted_parse(built)))
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.toolkit-unknown"));
    else if (torch.accelerator && channels_agree(own, torch)
             && own.version.part[0] >= CUDA_MINOR_COMPATIBLE)
        judge_say(judge, VERDICT_UNKNOWN, SAID("reason.toolkit-from-torch"));
    else if (toolkit.count)
        judge_version(judge, ANSWER_NO, built, "CUDA", toolkit);
    else
        JUDGE_SAY(judge, VERDICT_NO, "reason.toolkit-none",
                  built ? built : SAID("part.other-version"));
}

/* `toolkit` is unknown if the machine has none. */
static void judge_toolkit(struct judge *judge, struct dotted toolkit)
{
    const char *need = judge_fact(judge, "toolkit.need"), *text = judge_fact(judge, CUDA_KEY);
    struct dotted built = dotted_parse(text);
    enum answer answer = ANSWER_NO;

    if (comes_with_torch(judge) || (need && text_is_one_of(need, "none driver"))
        || (!need && judge_fact_lists(judge, "brings", CUDA_KEY)))
        return;
    if (toolkit.count) {
        bool takes_any_minor =
            text_equal(need, "major") || (text_equal(need, "unknown") && built.count == 1);
        answer =
            soften(judge, cuda_runs_with_toolkit(built, toolkit, takes_any_minor), built, toolkit);
    }
    if (answer == ANSWER_NO)
        judge_lack_of_toolkit(judge, toolkit);
    else
        judge_version(judge, answer, text, "CUDA", toolkit);
}

void judge_cuda(struct judge *judge)
{
    const char *built = judge_fact(judge, CUDA_KEY);
    struct dotted release = selectors_version(judge->selectors, CUDA_KEY),
                  toolkit = selectors_version(judge->selectors, "toolkit");

    /* That there is no toolkit says nothing of the machine's GPU, or of other builds. */
    if (release.count || toolkit.count
            ? !judge_is_for(judge, ACCELERATOR_CUDA)
            : !facts_serve(judge_facts(judge, "accelerator accelerators"), ACCELERATOR_CUDA))
        return;
    if (release.count)
        judge_version(judge, is_built_for(judge, dotted_parse(built), release), built, "CUDA",
                      release);
    if (selectors_get(judge->selectors, "toolkit"))
        judge_toolkit(judge, toolkit);
}

void judge_cudnn(struct judge *judge)
{
    const char *built = judge_fact(judge, "cudnn");
    struct dotted installed = selectors_version(judge->selectors, "cudnn");

    if (!judge_is_for(judge, ACCELERATOR_CUDA) || !judge_loads_installed_cudnn(judge))
        return;

    enum answer answer =
        cuda_runs_with_cudnn(&judge->package->name, dotted_parse(built), installed);
    if (answer != ANSWER_NO || !may_bring(judge, "extras.cudnn", "cuDNN"))
        judge_installed(judge, answer, built, "cuDNN", installed);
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
        judge_installed(judge, answer == ANSWER_YES ? dotted_reaches(installed, built) : answer,
                        dotted_text(judge->arena, built), "ROCm", installed);
}
