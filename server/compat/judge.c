#include "compat/judge.h"

#include "base/log.h"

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
    if (verdict != VERDICT_NO)
        return;
    judge->fit.failing |= 1U << judge->group;
    if (!judge->fit.objection)
        judge->fit.objection = reason;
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

void judge_adopt(struct judge *judge, const struct fit *fit)
{
    struct fit *own = &judge->fit;

    EACH_STRING(reason, fit->reasons)
        strings_add(judge->arena, &own->reasons, reason);
    own->verdict = worse(own->verdict, fit->verdict);
    own->rank = worse(own->rank, fit->rank);
    own->kernels = worse(own->kernels, fit->kernels);
    own->failing |= fit->failing;
    if (!own->objection)
        own->objection = fit->objection;
    if (fit->needed_cuda) {
        own->needed_cuda = fit->needed_cuda;
        own->needed_driver = fit->needed_driver;
    }
}

struct facts judge_facts(const struct judge *judge, UNUSED const char *keys)
{
#ifdef __SANITIZE_ADDRESS__
    AUTO_ARENA struct arena scratch = {0};

    EACH_PIECE(key, &scratch, keys, " ")
        if (!(fact_readers(key) >> judge->group & 1))
            log_fatal("a judge reads %s, but its group is not in that fact's read_by", key);
#endif
    return judge->package->facts;
}

const char *judge_fact(const struct judge *judge, const char *key)
{
    return facts_get(judge_facts(judge, key), key);
}

bool judge_fact_lists(const struct judge *judge, const char *key, const char *item)
{
    return facts_list_has(judge_facts(judge, key), key, item);
}

struct channel judge_channel(const struct judge *judge, enum accelerator maker)
{
    return torch_channel_of(judge_facts(judge, "accelerator cuda rocm label.rocm"), maker);
}

bool judge_is_for(struct judge *judge, enum accelerator maker)
{
    struct facts facts = judge_facts(judge, "accelerator accelerators");
    enum accelerator built = facts_accelerator(facts);

    if (!built || facts_serve(facts, maker))
        return true;
    if (built != ACCELERATOR_NONE && !judge_fact(judge, "xpu.optional"))
        JUDGE_SAY(judge, VERDICT_NO, accelerators[built].built_for, accelerators[maker].title);
    else if (judge->alternative.accelerator)
        judge_say(judge, VERDICT_NO, SAID("reason.no-alternative"));
    else if (judge->siblings.makers >> maker & 1)
        JUDGE_SAY(judge, VERDICT_NO, accelerators[maker].beside_cpu, NULL);
    return false;
}
