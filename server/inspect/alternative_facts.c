/* Libraries whose names differ only in a channel, as libbitsandbytes_cuda118.so and _rocm62.so do.
 */
#include "inspect/wheel_facts.h"
#include "pkg/alternatives.h"

enum { MAX_ALTERNATIVES = 64 };

/* Sets `stem` to the path before the channel. The channel is unknown if the name has none. */
static struct channel channel_in(struct arena *arena, const struct finding *finding,
                                 const char **stem)
{
    for (const char *at = text_base_name(finding->path);
         finding->binary.is_library && (at = strpbrk(at, "_-")); at++) {
        struct channel channel = channel_parse(at + 1);
        if (channel.version.count || text_starts(at + 1, "cpu.")
            || text_starts(at + 1, XPU_KEY ".")) {
            *stem = text_slice(arena, finding->path, (size_t)(at - finding->path));
            return channel;
        }
    }
    return (struct channel){0};
}

static struct alternatives family_of(struct wheel *wheel, const char *stem, bool *has_choice)
{
    struct arena *arena = wheel->arena;
    struct alternatives family = {0};
    struct channel first = {0};

    EACH(finding, wheel->scan) {
        const char *own = NULL;
        struct channel channel = text_starts(finding->path, stem) ? channel_in(arena, finding, &own)
                                                                  : (struct channel){0};
        if (!text_equal(own, stem) || family.count == MAX_ALTERNATIVES)
            continue;
        PUSH(arena, family,
             {channel, channel.accelerator == ACCELERATOR_CUDA
                           ? kernels_text(arena, kernel_facts_of_member(arena, finding))
                           : rocm_facts_of_member(finding)});
        if (channel.version.count) {
            *has_choice |= !channels_agree(first, channel);
            first = first.accelerator ? first : channel;
        }
    }
    return family;
}

void alternative_facts_offer(struct wheel *wheel)
{
    enum { MAX_FAMILIES = 16 };
    struct strings tried = {0};

    EACH(finding, wheel->scan) {
        const char *stem = NULL;
        bool has_choice = false;
        if (!channel_in(wheel->arena, finding, &stem).version.count || strings_contain(tried, stem)
            || tried.count == MAX_FAMILIES)
            continue;
        PUSH(wheel->arena, tried, stem);

        struct alternatives family = family_of(wheel, stem, &has_choice);
        const char *source = SAY(wheel->arena, "source.alternatives", text_base_name(stem));
        if (!has_choice)
            continue;
        alternatives_state(wheel->arena, &wheel->package->facts, family, source);
        EACH(alternative, family)
            if (accelerator_is_gpu(alternative->channel.accelerator))
                wheel_serves(wheel, alternative->channel.accelerator, source);
        return;
    }
}
