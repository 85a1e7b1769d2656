/* Which torch a wheel works with. */
#include "inspect/wheel_facts.h"
#include "pkg/specifier.h"
#include "pkg/torch.h"

static bool is_torch(const struct wheel *wheel)
{
    return text_equal(wheel->package->name.project, TORCH_PROJECT);
}

struct demand {
    const char *specifier, *source; /* NULL if it does not require torch */
    const char *local;              /* of a pin */
};

/* Markers on Python are not evaluated, so lines that differ may be for different Pythons. */
static struct demand demand_of(const struct wheel *wheel)
{
    struct arena *arena = wheel->arena;
    struct demand demand = {0};
    struct specifier parsed;

    EACH_STRING(line, wheel->package->requires_dist) {
        AUTO_ARENA struct arena scratch = {0};
        struct requirement requirement;
        if (!wheel_requirement(wheel, &scratch, line, &requirement) || requirement.optional
            || !text_equal(requirement.project, TORCH_PROJECT))
            continue;

        char *text = text_replace(&scratch, requirement.specifier, " ", ""),
             *sign = strchr(text, '+');
        if (sign && text_starts(text, "==") && !strchr(text, ',')) {
            demand.local = text_copy(arena, sign + 1);
            *sign = '\0';
        }
        if (demand.specifier && !text_equal(demand.specifier, text))
            return (struct demand){"", demand.source, NULL};
        demand.specifier = specifier_parse(&scratch, text, &parsed) ? text_copy(arena, text) : "";
        demand.source =
            demand.source ? demand.source : wheel_requirement_source(wheel, &requirement);
    }
    return demand;
}

struct linkage {
    struct torch_use use;
    const struct finding *largest; /* of the members that link torch */
    bool is_optional;              /* a larger module does without it */
};

static struct linkage linkage_of(const struct wheel *wheel)
{
    struct linkage linkage = {0};
    uint64_t largest_other = 0;

    EACH(finding, wheel->scan) {
        if (!(is_torch(wheel) ? finding->binary.has_imports : wheel_links_torch(wheel, finding))) {
            if (finding->markers.is_module && finding->binary.arches
                && finding->size > largest_other)
                largest_other = finding->size;
            continue;
        }
        torch_use_merge(&linkage.use, finding->torch);
        linkage.use.has_cxx |= !finding->binary.has_imports;
        if (!linkage.largest || finding->size > linkage.largest->size)
            linkage.largest = finding;
    }
    linkage.is_optional = linkage.largest && largest_other > linkage.largest->size;
    return linkage;
}

static void offer_releases(struct wheel *wheel, struct torch_use use, const char *source)
{
    struct arena *arena = wheel->arena;
    struct strings bounds = {0};

    /* Its members are then for different releases, and it chooses among them. */
    if (use.first.count && use.gone.count && dotted_compare(use.first, use.gone) >= 0)
        return;
    if (use.first.count)
        PUSH_FORMAT(arena, bounds, ">=%s", dotted_text(arena, use.first));
    if (use.gone.count)
        PUSH_FORMAT(arena, bounds, "<%s", dotted_text(arena, use.gone));
    if (bounds.count)
        wheel_offer(wheel, "torch_releases", strings_join(arena, bounds, ","), source);
}

void torch_facts_offer_linked(struct wheel *wheel)
{
    struct linkage linkage = linkage_of(wheel);
    struct torch_use use = linkage.use;

    if (!linkage.largest
        || (linkage.is_optional && !is_torch(wheel) && !demand_of(wheel).specifier))
        return;

    const char *source = SAY(wheel->arena, "source.symbols", text_base_name(linkage.largest->path));
    if (use.has_old_abi != use.has_new_abi)
        wheel_offer(wheel, TORCH_ABI_LABEL, use.has_new_abi ? "true" : "false", source);
    if (is_torch(wheel))
        return;
    wheel_offer(wheel, "torch.imports",
                use.has_cxx      ? "c++"
                : use.has_stable ? "stable"
                                 : "none",
                source);
    offer_releases(wheel, use, source);
}

/* "2.6.0" for ==2.6.0, and "2.6" for a range within that minor; else NULL. */
static const char *pinned_release(struct arena *arena, const char *text)
{
    enum { LAST_MAJOR = 4, LAST_MINOR = 40 };
    const char *pin = text_after(text, "==");
    struct dotted only = {0};
    struct specifier specifier;
    struct torch torch;

    if (pin && torch_parse(arena, pin, &torch))
        return version_text(arena, &torch.version);
    if (!specifier_parse(arena, text, &specifier))
        return NULL;
    for (struct dotted release = {2, {0, 0}}; release.part[0] <= LAST_MAJOR; release.part[0]++) {
        for (release.part[1] = 0; release.part[1] <= LAST_MINOR; release.part[1]++) {
            if (!specifier_admits_release(&specifier, release, TORCH_HIGHEST_PATCH))
                continue;
            if (only.count)
                return NULL;
            only = release;
        }
    }
    return dotted_text(arena, only);
}

void torch_facts_offer(struct wheel *wheel)
{
    struct arena *arena = wheel->arena;
    struct demand demand = is_torch(wheel) ? (struct demand){0} : demand_of(wheel);

    if (demand.specifier) {
        wheel_offer(wheel, "torch_requires", demand.specifier, demand.source);
        wheel_offer(wheel, "torch.channel", channel_text(arena, channel_parse(demand.local)),
                    demand.source);
        wheel_offer(wheel, TORCH_LABEL, pinned_release(arena, demand.specifier), demand.source);
    }

    struct facts facts = wheel->package->facts;
    const struct fact *imports = facts_find(facts, "torch.imports");
    const char *releases = facts_get(facts, "torch_releases");
    if (!imports || facts_get(facts, TORCH_LABEL) || text_equal(imports->value, "none"))
        return;
    if (text_equal(imports->value, "c++") && wheel->configured.torch)
        wheel_offer(wheel, TORCH_LABEL, wheel->configured.torch, wheel->configured.torch_source);
    else if (text_equal(imports->value, "c++"))
        wheel_warn(wheel, SAID("warning.no-torch-label"));
    else if (releases && text_starts(releases, ">=") && !strchr(releases, ','))
        wheel_offer(wheel, TORCH_LABEL, text_format(arena, "%s+", releases + 2), imports->source);
}
