#include "compat/judge.h"

static const char *const verdict_names[] = {"yes", "jit", "partly", "unknown", "no"};

const char *verdict_name(enum verdict verdict)
{
    return verdict_names[verdict];
}

enum verdict verdict_named(const char *name)
{
    EACH_OF(entry, verdict_names)
        if (text_equal(*entry, name))
            return (enum verdict)(entry - verdict_names);
    return VERDICT_NO;
}

static enum verdict worse(enum verdict left, enum verdict right)
{
    return left > right ? left : right;
}

void judge_say(struct judge *judge, enum verdict verdict, const char *reason)
{
    strings_add(judge->arena, &judge->fit.reasons, reason);
    judge->fit.verdict = worse(judge->fit.verdict, verdict);
    judge->fit.rank = worse(judge->fit.rank, verdict);
}

void judge_doubt(struct judge *judge, const char *reason)
{
    strings_add(judge->arena, &judge->fit.reasons, reason);
    judge->fit.verdict = worse(judge->fit.verdict, VERDICT_UNKNOWN);
}

void judge_say_of_kernels(struct judge *judge, enum verdict verdict, const char *reason)
{
    judge_say(judge, verdict, reason);
    judge->fit.kernels = worse(judge->fit.kernels, verdict);
}

struct judge judge_trial(const struct judge *judge)
{
    struct judge trial = *judge;

    trial.fit = (struct fit){0};
    return trial;
}

void judge_adopt(struct judge *judge, const struct fit *fit)
{
    struct fit *own = &judge->fit;

    EACH_STRING(reason, fit->reasons)
        strings_add(judge->arena, &own->reasons, reason);
    own->verdict = worse(own->verdict, fit->verdict);
    own->rank = worse(own->rank, fit->rank);
    own->kernels = worse(own->kernels, fit->kernels);
    if (fit->needed_cuda) {
        own->needed_cuda = fit->needed_cuda;
        own->needed_driver = fit->needed_driver;
    }
}

const char *judge_fact(const struct judge *judge, const char *key)
{
    return facts_get(judge->package->facts, key);
}

bool judge_is_for(struct judge *judge, const char *maker)
{
    const char *accelerator = judge_fact(judge, "accelerator");
    bool is_cuda = text_equal(maker, "cuda");

    if (!accelerator || facts_serve(judge->package->facts, maker))
        return true;
    if (!text_equal(accelerator, "none"))
        judge_say(judge, VERDICT_NO, is_cuda ? SAID("reason.rocm") : SAID("reason.cuda"));
    else if (judge->alternative.accelerator)
        judge_say(judge, VERDICT_NO, SAID("reason.no-alternative"));
    else if (is_cuda ? judge->company.has_cuda : judge->company.has_rocm)
        judge_say(judge, VERDICT_NO, is_cuda ? SAID("reason.cpu") : SAID("reason.cpu-beside-rocm"));
    return false;
}
