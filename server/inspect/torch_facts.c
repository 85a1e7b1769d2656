/* Which torch a wheel works with. */
#include "compat/torch_links.h"
#include "inspect/torch_imports.h"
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
    const struct finding *largest; /* of the members that link torch */
    bool is_optional;              /* a larger module does without it */
    bool has_unread;               /* a member's imports are not known */
    bool has_old_abi, has_new_abi;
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
        linkage.has_old_abi |= finding->torch.has_old_abi;
        linkage.has_new_abi |= finding->torch.has_new_abi;
        linkage.has_unread |= !finding->binary.has_imports;
        if (!linkage.largest || finding->size > linkage.largest->size)
            linkage.largest = finding;
    }
    linkage.is_optional = linkage.largest && largest_other > linkage.largest->size;
    return linkage;
}

static void offer_exports(struct wheel *wheel, const char *source)
{
    AUTO_ARENA struct arena scratch = {0};
    struct symbol_hashes core = {0}, for_gpus = {0};

    EACH(finding, wheel->scan) {
        const char *stem = library_named(&scratch, finding->path, (struct dotted){0}).stem;
        if (!library_is_torchs(finding->path))
            continue;
        if (text_is_one_of(stem, "c10 torch torch_cpu torch_python"))
            PUSH_ALL(&scratch, core, finding->torch.exports);
        else
            PUSH_ALL(&scratch, for_gpus, finding->torch.exports);
    }
    /* What a malformed library exports would seem to be missing. */
    if (!core.count || core.count + for_gpus.count > TORCH_MAX_EXPORTS || !wheel->scan.complete)
        return;
    wheel->package->torch_exports = torch_exports_text(wheel->arena, core, for_gpus);
    wheel_offer(wheel, "torch.exports",
                torch_exports_digest(wheel->arena, wheel->package->torch_exports), source);
}

void torch_facts_offer_linked(struct wheel *wheel)
{
    struct linkage linkage = linkage_of(wheel);

    if (!linkage.largest
        || (linkage.is_optional && !is_torch(wheel) && !demand_of(wheel).specifier))
        return;

    const char *source = SAY(wheel->arena, "source.symbols", text_base_name(linkage.largest->path));
    if (linkage.has_old_abi != linkage.has_new_abi)
        wheel_offer(wheel, TORCH_ABI_LABEL, linkage.has_new_abi ? "true" : "false", source);
    if (is_torch(wheel))
        offer_exports(wheel, source);
    else if (linkage.has_unread || !torch_imports_offer(wheel, source))
        wheel_offer(wheel, "torch.imports", "c++", source);
}

/* "2.6.0" for ==2.6.0, and "2.6" for a range within that minor; else NULL. */
static const char *pinned_release(struct arena *arena, const char *text)
{
    const char *pin = text_after(text, "==");
    struct specifier specifier;
    struct torch torch;

    if (pin && torch_parse(arena, pin, &torch))
        return version_text(arena, &torch.version);
    if (!specifier_parse(arena, text, &specifier))
        return NULL;
    return dotted_text(arena, specifier_only_minor(&specifier));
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

    const struct fact *symbols = facts_find(wheel->package->facts, "torch.symbols");
    if (symbols)
        wheel_offer(wheel, "torch_releases", torch_link_releases(arena, wheel->package),
                    symbols->source);

    struct facts facts = wheel->package->facts;
    const struct fact *imports = facts_find(facts, "torch.imports");
    const char *releases = facts_get(facts, "torch_releases");
    if (!imports || facts_get(facts, TORCH_LABEL) || text_equal(imports->value, "none"))
        return;
    if (text_equal(imports->value, "c++") && wheel->configured.torch)
        wheel_offer(wheel, TORCH_LABEL, wheel->configured.torch, wheel->configured.torch_source);
    else if (text_equal(imports->value, "c++") && !symbols)
        wheel_warn(wheel, SAID("warning.no-torch-label"));
    else if (text_equal(imports->value, "stable") && releases && text_starts(releases, ">=")
             && !strchr(releases, ','))
        wheel_offer(wheel, TORCH_LABEL, text_format(arena, "%s+", releases + 2), imports->source);
}
