/* What a wheel variant says of itself. Its binaries are the stronger evidence. */

#include "inspect/wheel_facts.h"
#include "pkg/fact_input.h"
#include "pkg/variant.h"

bool variant_facts_read(struct wheel *wheel, const char *folder, struct error *err)
{
    const struct filename *name = &wheel->package->name;
    const struct member *member =
        zipfile_find(wheel->zipfile, text_format(wheel->arena, "%s/" VARIANT_DOCUMENT, folder));
    struct buffer text = {.arena = wheel->arena};

    if (!name->variant)
        return true;
    /* Its last part is then only a word that someone added. */
    if (!member)
        return filename_parse(wheel->arena, name->text, &(struct filename){0}, err);
    return zipfile_unpack_whole(wheel->zipfile, member, VARIANT_MAX_SIZE, &text, err)
           && variant_read(wheel->arena, buffer_text(&text), name->variant, &wheel->variant, err);
}

static void offer_checked(struct wheel *wheel, const char *key, struct strings values)
{
    const char *value;

    if (values.count
        && fact_input_value(wheel->arena, key, strings_join(wheel->arena, values, ","), &value,
                            ERROR_IGNORED))
        wheel_offer(wheel, key, value, VARIANT_DOCUMENT);
}

static void offer_targets(struct wheel *wheel, struct strings arches)
{
    struct targets targets = {0};

    EACH_STRING(arch, arches) {
        const char *word =
            text_format(wheel->arena, "%s_%.*s", text_ends(arch, "_virtual") ? "compute" : "sm",
                        (int)strcspn(arch, "_"), arch);
        if (!targets_add_word(wheel->arena, word, &targets))
            return;
    }
    if (targets.count && !facts_get(wheel->package->facts, "sass"))
        kernels_state_targets(wheel->arena, &wheel->package->facts, targets, VARIANT_DOCUMENT);
}

/* A machine needs to meet only one of a feature's values. */
static void offer_bound(struct wheel *wheel, const char *key, const char *feature, int loosest)
{
    struct strings values = variant_values(wheel->arena, wheel->variant, "nvidia", feature);
    struct dotted bound = {0};

    EACH_STRING(value, values)
        if (!bound.count || dotted_compare_padded(dotted_parse(value), bound) * loosest > 0)
            bound = dotted_parse(value);
    wheel_offer(wheel, key, dotted_text(wheel->arena, bound), VARIANT_DOCUMENT);
}

void variant_facts_offer(struct wheel *wheel)
{
    struct arena *arena = wheel->arena;
    json_t *document = wheel->variant;

    if (!document)
        return;
    wheel_offer(wheel, "variant", wheel->package->name.variant, VARIANT_DOCUMENT);
    wheel_offer(wheel, VARIANT_DOCUMENT, json_to_text(arena, document, JSON_COMPACT),
                VARIANT_DOCUMENT);

    struct strings arches = variant_values(arena, document, "nvidia", "sm_arch");
    wheel_offer(wheel, "accelerator", arches.count ? "cuda" : NULL, VARIANT_DOCUMENT);
    offer_targets(wheel, arches);
    offer_bound(wheel, "driver.least", "cuda_version_lower_bound", -1);
    offer_bound(wheel, "driver.below", "cuda_version_upper_bound", 1);
    offer_checked(wheel, "gfx", variant_values(arena, document, "amd", "gfx_arch"));
    offer_checked(wheel, "rocm", variant_values(arena, document, "amd", "rocm_version"));
}
