/* What the readers of each kind of evidence share. */
#include "inspect/wheel_facts.h"

enum { MAX_WARNINGS = 32 };

void wheel_warn(struct wheel *wheel, const char *warning)
{
    if (wheel->package->warnings.count < MAX_WARNINGS)
        strings_add(wheel->arena, &wheel->package->warnings, warning);
}

void wheel_offer(struct wheel *wheel, const char *key, const char *value, const char *source)
{
    struct package *package = wheel->package;
    struct strings *warnings = package->warnings.count < MAX_WARNINGS ? &package->warnings : NULL;

    if (value && text_is_one_of(key, "cuda cudnn"))
        facts_offer(wheel->arena, &package->facts, (struct fact){"accelerator", "cuda", source},
                    warnings);
    facts_offer(wheel->arena, &package->facts, (struct fact){key, value, source}, warnings);
}

void wheel_brings(struct wheel *wheel, const char *what, const char *source)
{
    if (strings_contain(wheel->brings, what))
        return;
    PUSH(wheel->arena, wheel->brings, what);
    PUSH(wheel->arena, wheel->bringers, source);
}

bool wheel_is_tagged_for(const struct wheel *wheel, const struct binary *binary)
{
    EACH_STRING(tag, wheel->package->name.platform) {
        struct platform platform = platform_parse(tag);
        if (platform.system == binary->system && (platform.arches & binary->arches))
            return true;
    }
    return false;
}
