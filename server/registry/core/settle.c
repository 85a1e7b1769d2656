#include "registry/core/settle.h"
#include "pkg/torch.h"

struct evidence settle_evidence(const struct build_origin *origin)
{
    return (struct evidence){origin->read.facts, origin->declared, origin->overridden};
}

bool settle_build(struct arena *arena, const struct build_origin *origin, struct build *build)
{
    struct evidence evidence = settle_evidence(origin);
    struct facts before = build->package.facts;
    struct strings warnings = {0};

    build->package = origin->read;
    build->package.facts = evidence_settle(arena, &evidence, &warnings);
    /* Inspection cannot know that the label was declared. */
    bool has_torch = facts_get(build->package.facts, TORCH_LABEL) != NULL;
    EACH_STRING(warning, origin->read.warnings)
        if (!has_torch || !message_is(warning, "warning.no-torch-label"))
            PUSH(arena, warnings, warning);
    build->package.warnings = warnings;

    bool has_changed = before.count != build->package.facts.count;
    EACH(fact, before)
        has_changed |= !facts_say(build->package.facts, fact->key, fact->value);
    return has_changed;
}
