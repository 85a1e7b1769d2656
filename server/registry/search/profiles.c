#include "registry/search/profiles.h"

#include "base/log.h"
#include "base/message.h"
#include "base/url.h"

/* One table asks about each profile of GPU code some 25 times, so the room grows with those. */
enum {
    MAX_JUDGEMENT_BYTES = 4 * MIB,
    BYTES_FOR_EACH_GPU_PROFILE = 200,
    JUDGEMENT_OVERHEAD = 4 * KIB
};

static const char *python_value(struct arena *arena, struct strings tags)
{
    struct python python;

    EACH_STRING(tag, tags)
        if (python_parse(tag, &python) && python.version.count == 2)
            return text_format(
                arena, "%s%s",
                text_is_one_of(python.implementation, "cp py") ? "" : python.implementation,
                dotted_text(arena, python.version));
    return NULL;
}

static const char *torch_value(struct arena *arena, const char *label)
{
    struct dotted release = dotted_minor(label);

    return release.count == 2 ? dotted_text(arena, release) : NULL;
}

static const char *value_of(struct arena *arena, int group, const struct package *package)
{
    struct version release = version_public(&package->name.version);
    enum system system = platform_tags_system(package->name.platform);

    switch (group) {
    case GROUP_CUDA:
        return facts_get(package->facts, CUDA_KEY);
    case GROUP_CUDNN:
        return dotted_text(arena, dotted_cut(dotted_parse(facts_get(package->facts, "cudnn")), 2));
    case GROUP_GPU:
        return torch_value(arena, facts_get(package->facts, TORCH_LABEL));
    case GROUP_PYTHON:
        return python_value(arena, package->name.python);
    case GROUP_PLATFORM:
        return system == SYSTEM_ANY || system == SYSTEM_OTHER ? NULL : platform_system_name(system);
    case GROUP_VERSION:
        return version_text(arena, &release);
    case GROUP_BUILD_TAG:
        return package->name.build_tag;
    default:
        return NULL;
    }
}

/* What tells apart the builds that have one value. */
static const char *detail_of(struct arena *arena, int group, const struct package *package)
{
    const struct filename *name = &package->name;
    const char *accelerator = facts_get(package->facts, "accelerator");
    struct buffer labels = {.arena = arena};

    switch (group) {
    case GROUP_CUDA:
        return text_equal(accelerator, "none") ? "cpu" : accelerator ? accelerator : "";
    case GROUP_GPU:
        return facts_get(package->facts, "gfx") ? facts_get(package->facts, "gfx") : "";
    case GROUP_PYTHON:
        return text_format(arena, "%s %s", strings_join(arena, name->python, "."),
                           strings_join(arena, name->abi, "."));
    case GROUP_PLATFORM:
        return strings_join(arena, name->platform, ".");
    case GROUP_VERSION:
        return version_text(arena, &name->version);
    case GROUP_REST:
        EACH(fact, package->facts)
            buffer_format(&labels, "%s%s ", fact->key, fact->value);
        return text_replace(arena, buffer_text(&labels), LABEL_PREFIX, "");
    default:
        return "";
    }
}

static const char *words_of(struct arena *arena, int group, const char *value, const char *detail)
{
    if (group == GROUP_GPU) /* its value is a label, which is found as such */
        return detail;
    if (value && group == GROUP_CUDA)
        return text_format(arena, "cuda%s cu%s", value, text_replace(arena, value, ".", ""));
    return text_lower(arena,
                      text_format(arena, "%s%s %s", value && group == GROUP_CUDNN ? "cudnn" : "",
                                  value ? value : "", detail));
}

static const char *order_of(struct arena *arena, const char *value)
{
    struct version version;

    if (!value)
        return "";
    return version_parse(arena, value, &version) ? version_key(arena, &version) : value;
}

static void describe(struct arena *arena, int group, const struct package *whole,
                     struct siblings siblings, struct profile *profile)
{
    AUTO_ARENA struct arena scratch = {0};
    struct package package = group < FIT_GROUP_COUNT ? fact_group_package(&scratch, group, whole)
                                                     : (struct package){.name = whole->name};
    const char *value = value_of(&scratch, group, &package),
               *detail = detail_of(&scratch, group, &package);
    struct buffer packed = package_pack(&scratch, &package);

    profile->value = text_copy(arena, value);
    profile->value_order = text_copy(arena, order_of(&scratch, value));
    profile->order =
        text_copy(arena, group == GROUP_VERSION
                             ? version_key(&scratch, &package.name.version)
                             : text_format(&scratch, "%s %s", profile->value_order, detail));
    profile->words = text_copy(arena, words_of(&scratch, group, value, detail));
    profile->example =
        (struct buffer){.data = text_slice(arena, packed.data, packed.size), .size = packed.size};
    profile->accelerator = text_copy(arena, facts_get(package.facts, "accelerator"));
    profile->cpu_only = text_equal(profile->accelerator, "none");
    profile->is_prerelease = version_is_prerelease(&package.name.version);
    profile->is_unread = facts_get(package.facts, "unread") != NULL;
    profile->siblings = siblings;
}

static const char *key_of(struct arena *arena, int group, const struct class_key_parts *parts)
{
    const struct package *package = parts->package;

    if (group == GROUP_VERSION)
        return version_text(arena, &package->name.version);
    if (group == GROUP_BUILD_TAG)
        return package->name.build_tag ? package->name.build_tag : "";
    if (group == GROUP_NEEDS)
        return strings_join(arena, facts_list(arena, package->facts, "needs"), " ");
    return fact_group_class_key(arena, 1U << group, parts);
}

void profiles_add(struct profiles *profiles, const struct package *package,
                  struct siblings siblings, const char *advisories, uint32_t numbers[GROUP_COUNT])
{
    AUTO_ARENA struct arena scratch = {0};
    struct arena *arena = &profiles->arena;
    struct class_key_parts parts = fact_group_key_parts(&scratch, package, siblings);

    for (int group = 0; group < GROUP_COUNT; group++) {
        struct profile_list *list = &profiles->groups[group];
        const char *key = group == GROUP_ADVISORIES ? advisories : key_of(&scratch, group, &parts);
        list->classes.numbers.arena = arena;
        numbers[group] = fact_group_classify(&list->classes, key);
        if (numbers[group] < list->count)
            continue;
        struct profile *added = ARENA_NEW(arena, struct profile);
        added->key = group >= GROUP_ADVISORIES ? text_copy(arena, key) : NULL;
        added->number = numbers[group];
        describe(arena, group, package, siblings, added);
        PUSH(arena, *list, added);
    }
}

static bool start_judgement(struct profiles *profiles, int group, const char *key, struct pairs own,
                            struct judgement **judgement, struct error *err)
{
    struct arena *arena = &profiles->judgement_arena;
    struct judgement *added = *judgement = ARENA_NEW(arena, struct judgement);

    *added = (struct judgement){.group = group,
                                .key = text_copy(arena, key),
                                .profiles = &profiles->groups[group],
                                .torches = profiles->torches};
    profiles->judgement_bytes += JUDGEMENT_OVERHEAD + strlen(key) * 64;
    EACH(pair, own) {
        const char *value = text_copy(arena, pair->value);
        if (group == GROUP_VERSION && !specifier_parse(arena, value, &added->versions))
            return FAIL_SAYING(err, ERROR_INVALID, "refusal.specifier", PRINTED("%.80s", value));
        if (group == GROUP_ADVISORIES)
            added->advisory = value;
        if (group < FIT_GROUP_COUNT
            && !selectors_add(arena, &added->selectors, pair->key, value, err))
            return false;
    }
    PUSH(arena, profiles->judgements, added);
    return true;
}

static void make_room(struct profiles *profiles, struct judgement *judgement)
{
    size_t count = judgement->profiles->count,
           added = (count - judgement->count) * sizeof(struct brief_fit);

    if (!added)
        return;
    judgement->outcomes = arena_resize(&profiles->judgement_arena, judgement->outcomes,
                                       count * sizeof(struct brief_fit));
    memset(judgement->outcomes + judgement->count, 0, added);
    judgement->count = count;
    judgement->drivers = NULL;
    profiles->judgement_bytes += added;
}

bool profiles_judge(struct profiles *profiles, int group, struct pairs given,
                    struct judgement **judgement, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pairs own =
        group < FIT_GROUP_COUNT ? fact_group_selectors(&scratch, group, given) : (struct pairs){0};

    EACH(pair, given)
        if ((group == GROUP_VERSION && text_equal(pair->key, "versions"))
            || (group == GROUP_ADVISORIES && text_equal(pair->key, "advisory")))
            PUSH(&scratch, own, *pair);
    const char *key = url_query(&scratch, own);
    *judgement = NULL;
    EACH(known, profiles->judgements)
        if ((*known)->group == group && (*known)->torches == profiles->torches
            && text_equal((*known)->key, key))
            *judgement = *known;
    if (!*judgement && !start_judgement(profiles, group, key, own, judgement, err))
        return false;
    make_room(profiles, *judgement);
    return true;
}

static struct package example_of(struct arena *arena, const struct profile *profile)
{
    struct package example;
    struct error err;

    if (!package_unpack(arena, profile->example.data, profile->example.size, &example, &err))
        log_fatal("%s", err.message);
    return example;
}

bool profile_has_fact(const struct profile *profile, const char *key)
{
    AUTO_ARENA struct arena scratch = {0};

    return facts_get(example_of(&scratch, profile).facts, key) != NULL;
}

static struct brief_fit judge_profile(const struct judgement *judgement,
                                      const struct profile *profile)
{
    AUTO_ARENA struct arena scratch = {0};
    struct package example = example_of(&scratch, profile);

    if (!specifier_admits(&judgement->versions, &example.name.version)
        || (judgement->advisory && !text_is_one_of(judgement->advisory, profile->key)))
        return (struct brief_fit){true, VERDICT_NO, VERDICT_NO, VERDICT_YES, 0};

    struct siblings siblings = profile->siblings;
    siblings.torches = *judgement->torches;

    struct fit fit = fit_judge_groups(&scratch, &judgement->selectors, &example, siblings,
                                      1U << judgement->group);
    return (struct brief_fit){true, fit.verdict, fit.rank, fit.kernels,
                              (uint8_t)fit.matching_labels};
}

struct brief_fit judgement_of(struct judgement *judgement, uint32_t number)
{
    struct brief_fit *outcome = &judgement->outcomes[number];

    if (!outcome->known)
        *outcome = *judgement->key ? judge_profile(judgement, judgement->profiles->items[number])
                                   : (struct brief_fit){.known = true};
    return *outcome;
}

static enum verdict verdict_with_driver(struct judgement judgement, uint32_t number,
                                        const char *driver)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pairs given = pairs_without(&scratch, judgement.selectors.given, "");

    pairs_add(&scratch, &given, "driver", driver);
    judgement.selectors = (struct selectors){0};
    if (!selectors_add_query(&scratch, &judgement.selectors, given, ERROR_IGNORED))
        return VERDICT_NO;
    return judge_profile(&judgement, judgement.profiles->items[number]).verdict;
}

const char *judgement_oldest_driver(struct profiles *profiles, struct judgement *judgement,
                                    uint32_t number, struct strings drivers)
{
    if (!judgement->drivers) {
        size_t size = judgement->count * sizeof *judgement->drivers;
        judgement->drivers = arena_alloc(&profiles->judgement_arena, size);
        profiles->judgement_bytes += size;
    }

    uint16_t *known = &judgement->drivers[number]; /* its place, counted from 1 */
    enum verdict wanted = judgement_of(judgement, number).verdict;
    size_t low = 0, high = drivers.count;
    while (!*known && low < high) {
        size_t middle = (low + high) / 2;
        if (verdict_with_driver(*judgement, number, drivers.items[middle]) <= wanted)
            high = middle;
        else
            low = middle + 1;
    }
    if (!*known)
        *known = (uint16_t)(low + 1);
    return *known > 1 && *known <= drivers.count ? drivers.items[*known - 1] : NULL;
}

struct brief_fit judgements_combine(struct judgement *const judgements[FIT_GROUP_COUNT],
                                    const uint32_t numbers[GROUP_COUNT])
{
    struct brief_fit worst = {.known = true};

    for (int group = 0; group < FIT_GROUP_COUNT; group++) {
        struct brief_fit part = judgement_of(judgements[group], numbers[group]);
        worst.verdict = part.verdict > worst.verdict ? part.verdict : worst.verdict;
        worst.rank = part.rank > worst.rank ? part.rank : worst.rank;
        worst.kernels = part.kernels > worst.kernels ? part.kernels : worst.kernels;
        worst.matching_labels += part.matching_labels;
    }
    return worst;
}

void profiles_forget_torches(struct profiles *profiles)
{
    EACH(judgement, profiles->judgements)
        if ((*judgement)->group == GROUP_GPU && (*judgement)->torches == profiles->torches
            && (*judgement)->count) {
            memset((*judgement)->outcomes, 0, (*judgement)->count * sizeof(struct brief_fit));
            (*judgement)->drivers = NULL;
        }
}

void profiles_trim(struct profiles *profiles)
{
    if (profiles->judgement_bytes
        <= MAX_JUDGEMENT_BYTES + BYTES_FOR_EACH_GPU_PROFILE * profiles->groups[GROUP_GPU].count)
        return;
    arena_release(&profiles->judgement_arena);
    profiles->judgements.items = NULL;
    profiles->judgements.count = profiles->judgement_bytes = 0;
}

void profiles_release(struct profiles *profiles)
{
    arena_release(&profiles->judgement_arena);
    arena_release(&profiles->arena);
    *profiles = (struct profiles){0};
}
