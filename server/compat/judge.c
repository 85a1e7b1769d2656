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
