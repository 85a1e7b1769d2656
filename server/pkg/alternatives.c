/* The fact "choices" is "CHANNEL=CODE;CHANNEL=CODE;…". */
#include "pkg/alternatives.h"

void alternatives_state(struct arena *arena, struct facts *facts, struct alternatives alternatives,
                        const char *source)
{
    struct strings names = {0}, choices = {0};

    EACH(alternative, alternatives) {
        const char *name = channel_text(arena, alternative->channel);
        strings_add(arena, &names, name);
        strings_add(arena, &choices, text_format(arena, "%s=%s", name, alternative->code));
    }
    strings_sort(names);
    facts_set(arena, facts, (struct fact){"alternatives", strings_join(arena, names, ","), source});
    facts_set(arena, facts, (struct fact){"choices", strings_join(arena, choices, ";"), source});
}

struct alternatives alternatives_of(struct arena *arena, struct facts facts)
{
    const char *text = facts_get(facts, "choices");
    struct strings choices = text ? text_split(arena, text, ";") : (struct strings){0};
    struct alternatives alternatives = {0};

    EACH_STRING(choice, choices) {
        const char *sign = strchr(choice, '=');
        if (sign && channel_parse(choice).accelerator)
            PUSH(arena, alternatives, {channel_parse(choice), sign + 1});
    }
    return alternatives;
}

static bool is_nearer(struct dotted one, struct dotted other, struct dotted wanted)
{
    if (dotted_compare(one, other) > 0)
        return dotted_compare(one, wanted) <= 0;
    return dotted_compare(other, wanted) > 0;
}

struct alternatives alternatives_nearest(struct arena *arena, struct alternatives alternatives,
                                         struct channel channel)
{
    struct channel major = {channel.accelerator, dotted_cut(channel.version, 1)};
    const struct alternative *best = NULL;
    struct alternatives nearest = {0};

    EACH(alternative, alternatives)
        if (major.version.count && channels_agree(alternative->channel, major)
            && (!best
                || is_nearer(alternative->channel.version, best->channel.version, channel.version)))
            best = alternative;
    if (best)
        PUSH(arena, nearest, {major, best->code});
    return nearest;
}

struct facts alternative_facts(struct arena *arena, struct facts whole, struct alternative chosen)
{
    const struct accelerator_kind *kind = &accelerators[chosen.channel.accelerator];
    struct facts facts = {0};

    EACH(fact, whole)
        if (!text_is_one_of(fact->key,
                            "accelerators choices cuda cuda.traced rocm kernels sass ptx gfx"))
            PUSH(arena, facts, *fact);
    facts_set(arena, &facts, (struct fact){"accelerator", kind->name, ""});
    if (chosen.channel.version.count)
        facts_set(arena, &facts,
                  (struct fact){kind->name, dotted_text(arena, chosen.channel.version), ""});
    if (*chosen.code && kind->target_fact)
        facts_set(arena, &facts, (struct fact){kind->target_fact, chosen.code, ""});
    return facts;
}
