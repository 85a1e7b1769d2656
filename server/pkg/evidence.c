#include "pkg/evidence.h"

bool evidence_check(struct facts read, struct facts declared, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    static const struct {
        const char *key, *linked_key, *title;
    } checks[] = {{CUDA_KEY, "linked.cuda", "CUDA "},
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

/* A person's word replaces such a fact, without a warning. */
static bool is_only_assumed(const struct fact *fact)
{
    return message_is(fact->source, "source.no-sign") || message_is(fact->source, "source.traced")
           || message_is(fact->source, "source.no-driver-link")
           || message_is(fact->source, "source.gpu-name")
           || message_is(fact->source, "source.no-binaries");
}

bool evidence_declare_more(struct arena *arena, struct evidence *evidence, struct facts declared,
                           struct error *err)
{
    struct facts settled = evidence_settle(arena, evidence, NULL);

    EACH(fact, declared) {
        const struct fact *known = facts_find(settled, fact->key);
        /* Repeating an accepted upload is harmless, even where its declaration did not prevail. */
        if (!known || is_only_assumed(known)
            || facts_say(evidence->declared, fact->key, fact->value)
            || fact_values_agree(fact->key, known->value, fact->value))
            continue;

        const char *cure = "ask an admin to override the fact";
        if (message_is(known->source, "source.declared"))
            cure = "correct the stored one under \"facts\" in PATCH /api/v1/builds/SHA256";
        return FAIL(err, ERROR_CONFLICT,
                    "these bytes are stored with %s %s (%s), not %s; drop the declaration, or %s",
                    fact->key, *known->value ? known->value : "none",
                    message_words(arena, NULL, known->source), *fact->value ? fact->value : "none",
                    cure);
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

static void drop_outdated(struct arena *arena, struct facts *facts, const char *key)
{
    const char *outdated = fact_kind_of(key)->outdates;

    EACH_PIECE(other, arena, outdated ? outdated : "", " ")
        facts_remove(facts, other);
}

static void declare(struct arena *arena, struct facts *facts, struct fact declared,
                    struct strings *warnings)
{
    const struct fact *known = facts_find(*facts, declared.key);
    bool agrees = known && fact_values_agree(declared.key, known->value, declared.value);

    if (text_equal(declared.key, "accelerator")) {
        if (!facts_serve(*facts, accelerator_named(declared.value)))
            drop_outdated(arena, facts, declared.key);
        declare_accelerator(arena, facts, declared, warnings);
    } else if (known && is_only_assumed(known)
               && (!agrees || strlen(declared.value) >= strlen(known->value))) {
        facts_set(arena, facts, declared);
        drop_outdated(arena, facts, declared.key);
    } else {
        facts_offer(arena, facts, declared, warnings);
    }
}

struct facts evidence_settle(struct arena *arena, const struct evidence *evidence,
                             struct strings *warnings)
{
    struct facts facts = {0};

    PUSH_ALL(arena, facts, evidence->read);
    EACH(fact, evidence->declared)
        declare(arena, &facts, *fact, warnings);
    EACH(fact, evidence->overridden)
        if (!message_is(fact->source, "source.implied")
            || !facts_serve(facts, accelerator_named(fact->value)))
            drop_outdated(arena, &facts, fact->key);
    EACH(fact, evidence->overridden)
        facts_set(arena, &facts, *fact);
    /* Only now is it known whether it is a GPU build. */
    if (facts_get(facts, "binaries") && !facts_get(facts, "without_gpu") && facts_serve_gpu(facts))
        facts_set(arena, &facts, (struct fact){"without_gpu", "no", SAID("source.no-binaries")});
    EACH(kind, fact_table)
        if (kind->maker && !facts_serve(facts, kind->maker))
            facts_remove(&facts, kind->key);
    return facts;
}
