/* The floors that a wheel states in its description. Case must not change them. */
#include "fuzz.h"
#include "inspect/wheel_facts.h"

static struct facts floors_in(struct arena *arena, const char *text)
{
    struct package package = {0};

    stated_facts_offer(&(struct wheel){arena, &package, .about = {.text = text}});
    return package.facts;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = text_slice(&arena, (const char *)bytes, size);
    struct facts lowered = floors_in(&arena, text_lower(&arena, text));
    struct facts floors = floors_in(&arena, text);

    DEMAND(floors.count == lowered.count);
    EACH(fact, floors) {
        if (text_starts(fact->key, "stated."))
            DEMAND(dotted_parse(fact->value).count == 2);
        DEMAND(facts_say(lowered, fact->key, fact->value));
    }
    return 0;
}
