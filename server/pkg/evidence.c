#include "pkg/evidence.h"

bool evidence_check(struct facts read, struct facts declared, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    static const struct {
        const char *key, *linked_key, *title;
    } checks[] = {{"cuda", "linked.cuda", "CUDA "},
                  {"cudnn", "linked.cudnn", "cuDNN "},
                  {"accelerator", "linked.accelerator", "accelerator "}};

    EACH_OF(check, checks) {
        const struct fact *linked = facts_find(read, check->linked_key);
        const char *value = facts_get(declared, check->key);
        if (linked && value && !fact_values_agree(check->key, linked->value, value))
            return FAIL(err, ERROR_INVALID,
                        "%s%s was declared, but the binaries link %s%s (%s); correct or drop the "
                        "declaration",
                        check->title, value, check->title, linked->value,
                        message_words(&scratch, NULL, linked->source));
    }
    return true;
}

static bool is_only_assumed(const struct fact *fact)
{
    return message_is(fact->source, "source.no-sign");
}

bool evidence_declare_more(struct arena *arena, struct evidence *evidence, struct facts declared,
                           struct error *err)
{
    struct facts settled = evidence_settle(arena, evidence, NULL);

    EACH(fact, declared) {
        const struct fact *known = facts_find(settled, fact->key);
        /* Repeating an accepted upload is harmless, even where its declaration did not prevail. */
        if (!known || is_only_assumed(known)
            || facts_say(evidence->declared, fact->key, fact->value))
            continue;
        if (!fact_values_agree(fact->key, known->value, fact->value))
            return FAIL(
                err, ERROR_CONFLICT,
                "these bytes are stored with %s %s (%s), not %s; drop the declaration, or ask an "
                "admin to override the fact",
                fact->key, *known->value ? known->value : "none",
                message_words(arena, NULL, known->source), *fact->value ? fact->value : "none");
    }
    EACH(fact, declared)
        facts_offer(arena, &evidence->declared, *fact, NULL);
    return true;
}

/* Unlike other facts, a declared accelerator prevails over what was read. */
static void declare_accelerator(struct arena *arena, struct facts *facts, struct fact declared,
                                struct strings *warnings)
{
    const struct fact *known = facts_find(*facts, declared.key);
    struct fact read = known ? *known : declared;

    if (known && text_equal(read.value, declared.value) && !is_only_assumed(&read))
        return;
    facts_set(arena, facts, declared);
    if (!is_only_assumed(&read))
        facts_offer(arena, facts, read, warnings);
}

struct facts evidence_settle(struct arena *arena, const struct evidence *evidence,
                             struct strings *warnings)
{
    struct facts facts = {0};

    EACH(fact, evidence->read)
        PUSH(arena, facts, *fact);
    EACH(fact, evidence->declared) {
        if (text_equal(fact->key, "accelerator"))
            declare_accelerator(arena, &facts, *fact, warnings);
        else
            facts_offer(arena, &facts, *fact, warnings);
    }
    EACH(fact, evidence->overridden) {
        facts_set(arena, &facts, *fact);
        if (text_is_one_of(fact->key, "sass ptx"))
            facts_remove(&facts, "kernels");
    }
    EACH(kind, fact_table)
        if (kind->is_of_cuda && !facts_say(facts, "accelerator", "cuda"))
            facts_remove(&facts, kind->key);
    return facts;
}
