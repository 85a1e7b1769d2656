/* What the readers of each kind of evidence share. */
#include "inspect/wheel_facts.h"
#include "pkg/marker.h"
#include "pkg/torch.h"
#include <strings.h>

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

    enum accelerator maker =
        text_equal(key, "accelerator") ? accelerator_named(value) : fact_kind_of(key)->maker;

    if (value && maker && !facts_serve(package->facts, maker))
        facts_offer(wheel->arena, &package->facts,
                    (struct fact){"accelerator", accelerators[maker].name, source}, warnings);
    if (!text_equal(key, "accelerator"))
        facts_offer(wheel->arena, &package->facts, (struct fact){key, value, source}, warnings);
}

void wheel_hint(struct wheel *wheel, const char *key, const char *value, const char *source)
{
    facts_offer(wheel->arena, &wheel->package->facts, (struct fact){key, value, source}, NULL);
}

void wheel_brings(struct wheel *wheel, const char *what, const char *source)
{
    if (strings_contain(wheel->brings, what))
        return;
    PUSH(wheel->arena, wheel->brings, what);
    PUSH(wheel->arena, wheel->bringers, source);
}

void wheel_state_brings(struct wheel *wheel)
{
    strings_sort(wheel->brings);
    if (wheel->brings.count || wheel->scan.complete)
        wheel_offer(wheel, "brings", strings_join(wheel->arena, wheel->brings, ","),
                    wheel->brings.count
                        ? message_make(wheel->arena, "join.clauses", wheel->bringers)
                        : SAID("source.neither"));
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

static int compare_names(const void *left, const void *right)
{
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

void wheel_list_bundled(struct wheel *wheel)
{
    EACH(finding, wheel->scan) {
        PUSH(wheel->arena, wheel->bundled, text_base_name(finding->path));
        if (finding->binary.own_name)
            PUSH(wheel->arena, wheel->bundled, text_base_name(finding->binary.own_name));
    }
    SORT(wheel->bundled, compare_names);
}

bool wheel_bundles(const struct wheel *wheel, const char *name)
{
    name = text_base_name(name);
    return SEARCH(wheel->bundled, &name, compare_names);
}

struct library wheel_library_of(struct arena *arena, const struct finding *finding)
{
    struct library library = library_named(arena, finding->path, (struct dotted){0});

    return library.accelerator || !finding->binary.own_name
               ? library
               : library_named(arena, finding->binary.own_name, (struct dotted){0});
}

bool wheel_is_profiler(const struct finding *finding)
{
    /* CUPTI comes with libraries whose names are as plain as these. */
    return strstr(finding->path, "/cupti") || strstr(finding->path, "_cupti/")
           || strstr(finding->path, "/libcupti") || strstr(finding->path, "nvperf_");
}

bool wheel_is_vendors(const struct finding *finding)
{
    AUTO_ARENA struct arena scratch = {0};

    return wheel_library_of(&scratch, finding).accelerator || wheel_is_profiler(finding);
}

void wheel_serves(struct wheel *wheel, enum accelerator maker, const char *source)
{
    struct facts *facts = &wheel->package->facts;
    struct strings makers = {0};

    if (!facts_serve_gpu(*facts)) {
        wheel_offer(wheel, "accelerator", accelerators[maker].name, source);
        return;
    }
    if (facts_serve(*facts, maker))
        return;
    EACH_MAKER(served)
        if (served == maker || facts_serve(*facts, served))
            PUSH(wheel->arena, makers, accelerators[served].name);
    facts_set(wheel->arena, facts,
              (struct fact){"accelerators", strings_join(wheel->arena, makers, ","), source});
    facts_remove(facts, "linked.accelerator");
}

bool wheel_requirement(const struct wheel *wheel, struct arena *arena, const char *line,
                       struct requirement *requirement)
{
    if (!requirement_parse(arena, line, requirement))
        return false;
    EACH_STRING(tag, wheel->package->name.platform)
        if (marker_holds(requirement->marker,
                         (struct marker_world){.platform = platform_parse(tag)}))
            return true;
    return false;
}

const char *wheel_requirement_source(const struct wheel *wheel,
                                     const struct requirement *requirement)
{
    return SAY(wheel->arena, requirement->optional ? "source.extra" : "source.required",
               PRINTED("%.120s%.60s", requirement->project, requirement->specifier));
}

static bool names_torch(const struct wheel *wheel)
{
    EACH_STRING(line, wheel->package->requires_dist) {
        AUTO_ARENA struct arena scratch = {0};
        struct requirement requirement;
        if (requirement_parse(&scratch, line, &requirement)
            && text_equal(requirement.project, TORCH_PROJECT))
            return true;
    }
    EACH(finding, wheel->scan)
        EACH(need, finding->binary.needs)
            if (library_is_torchs(need->name))
                return true;
    return false;
}

/* Under its own names or, where nothing else names torch, within a library that the member needs.
 */
static bool may_bundle_torch(const struct wheel *wheel, const struct finding *finding)
{
    EACH(other, wheel->scan)
        if (library_is_torchs(other->path))
            return true;
    EACH(need, finding->binary.needs)
        if (wheel_bundles(wheel, need->name))
            return !names_torch(wheel);
    return false;
}

bool wheel_links_torch(const struct wheel *wheel, const struct finding *finding)
{
    EACH(need, finding->binary.needs)
        if (library_is_torchs(need->name) && !wheel_bundles(wheel, need->name))
            return true;
    return finding->torch.imports.count && !may_bundle_torch(wheel, finding);
}
