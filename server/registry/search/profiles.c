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

static const char *value_of(struct arena *arena, int trait, const struct package *package)
{
    struct version release = version_public(&package->name.version);
    enum system system = platform_tags_system(package->name.platform);

    switch (trait) {
    case ASPECT_CUDA:
        return facts_get(package->facts, CUDA_KEY);
    case ASPECT_CUDNN:
        return dotted_text(arena, dotted_cut(dotted_parse(facts_get(package->facts, "cudnn")), 2));
    case ASPECT_GPU:
        return torch_value(arena, facts_get(package->facts, TORCH_LABEL));
    case ASPECT_PYTHON:
        return python_value(arena, package->name.python);
    case ASPECT_PLATFORM:
        return system == SYSTEM_ANY || system == SYSTEM_OTHER ? NULL : platform_system_name(system);
    case TRAIT_VERSION:
        return version_text(arena, &release);
    case TRAIT_BUILD_TAG:
        return package->name.build_tag;
    default:
        return NULL;
    }
}

/* What tells apart the builds that have one value. */
static const char *detail_of(struct arena *arena, int trait, const struct package *package)
{
    const struct filename *name = &package->name;
    const char *accelerator = facts_get(package->facts, "accelerator");
    struct buffer labels = {.arena = arena};

    switch (trait) {
    case ASPECT_CUDA:
        return text_equal(accelerator, "none") ? "cpu" : accelerator ? accelerator : "";
    case ASPECT_GPU:
        return facts_get(package->facts, "gfx") ? facts_get(package->facts, "gfx") : "";
    case ASPECT_PYTHON:
        return text_format(arena, "%s %s", strings_join(arena, name->python, "."),
                           strings_join(arena, name->abi, "."));
    case ASPECT_PLATFORM:
        return strings_join(arena, name->platform, ".");
    case TRAIT_VERSION:
        return version_text(arena, &name->version);
    case ASPECT_REST:
        EACH(fact, package->facts)
            buffer_format(&labels, "%s%s ", fact->key, fact->value);
        return text_replace(arena, buffer_text(&labels), LABEL_PREFIX, "");
    default:
        return "";
    }
}

static const char *words_of(struct arena *arena, int trait, const char *value, const char *detail)
{
    if (trait == ASPECT_GPU) /* its value is a label, which is found as such */
        return detail;
    if (value && trait == ASPECT_CUDA)
        return text_format(arena, "cuda%s cu%s", value, text_replace(arena, value, ".", ""));
    return text_lower(arena,
                      text_format(arena, "%s%s %s", value && trait == ASPECT_CUDNN ? "cudnn" : "",
                                  value ? value : "", detail));
}

static const char *order_of(struct arena *arena, const char *value)
{
    struct version version;

    if (!value)
        return "";
    return version_parse(arena, value, &version) ? version_key(arena, &version) : value;
}

static void describe(struct arena *arena, int trait, const struct package *whole,
                     struct company company, struct profile *profile)
{
    AUTO_ARENA struct arena scratch = {0};
    struct package package = trait < ASPECT_COUNT ? aspect_package(&scratch, trait, whole)
                                                  : (struct package){.name = whole->name};
    const char *value = value_of(&scratch, trait, &package),
               *detail = detail_of(&scratch, trait, &package);
    struct buffer packed = package_pack(&scratch, &package);

    profile->value = text_copy(arena, value);
    profile->value_order = text_copy(arena, order_of(&scratch, value));
    profile->order =
        text_copy(arena, trait == TRAIT_VERSION
                             ? version_key(&scratch, &package.name.version)
                             : text_format(&scratch, "%s %s", profile->value_order, detail));
    profile->words = text_copy(arena, words_of(&scratch, trait, value, detail));
    profile->example =
        (struct buffer){.data = text_slice(arena, packed.data, packed.size), .size = packed.size};
    profile->accelerator = text_copy(arena, facts_get(package.facts, "accelerator"));
    profile->cpu_only = text_equal(profile->accelerator, "none");
    profile->is_prerelease = version_is_prerelease(&package.name.version);
    profile->company = company;
}

static const char *key_of(struct arena *arena, int trait, const struct likeness *likeness)
{
    const struct package *package = likeness->package;

    if (trait == TRAIT_VERSION)
        return version_text(arena, &package->name.version);
    if (trait == TRAIT_BUILD_TAG)
        return package->name.build_tag ? package->name.build_tag : "";
    if (trait == TRAIT_NEEDS)
        return strings_join(arena, facts_list(arena, package->facts, "needs"), " ");
    return aspect_key(arena, 1U << trait, likeness);
}

void profiles_add(struct profiles *profiles, const struct package *package, struct company company,
                  const char *advisories, uint32_t numbers[TRAIT_COUNT])
{
    AUTO_ARENA struct arena scratch = {0};
    struct arena *arena = &profiles->arena;
    struct likeness likeness = aspect_likeness(&scratch, package, company);

    for (int trait = 0; trait < TRAIT_COUNT; trait++) {
        struct profile_list *list = &profiles->traits[trait];
        const char *key =
            trait == TRAIT_ADVISORIES ? advisories : key_of(&scratch, trait, &likeness);
        list->classes.numbers.arena = arena;
        numbers[trait] = aspect_classify(&list->classes, key);
        if (numbers[trait] < list->count)
            continue;
        struct profile *added = ARENA_NEW(arena, struct profile);
        added->key = trait >= TRAIT_ADVISORIES ? text_copy(arena, key) : NULL;
        added->number = numbers[trait];
        describe(arena, trait, package, company, added);
        PUSH(arena, *list, added);
    }
}

static bool start_judgement(struct profiles *profiles, int trait, const char *key, struct pairs own,
                            struct judgement **judgement, struct error *err)
{
    struct arena *arena = &profiles->judgement_arena;
    struct judgement *added = *judgement = ARENA_NEW(arena, struct judgement);

    *added = (struct judgement){.trait = trait,
                                .key = text_copy(arena, key),
                                .profiles = &profiles->traits[trait],
                                .torches = profiles->torches};
    profiles->judgement_bytes += JUDGEMENT_OVERHEAD + strlen(key) * 64;
    EACH(pair, own) {
        const char *value = text_copy(arena, pair->value);
        if (trait == TRAIT_VERSION && !specifier_parse(arena, value, &added->versions))
            return FAIL_SAYING(err, ERROR_INVALID, "refusal.specifier", PRINTED("%.80s", value));
        if (trait == TRAIT_ADVISORIES)
            added->advisory = value;
        if (trait < ASPECT_COUNT && !selectors_add(arena, &added->selectors, pair->key, value, err))
            return false;
    }
    PUSH(arena, profiles->judgements, added);
    return true;
}

static void make_room(struct profiles *profiles, struct judgement *judgement)
{
    size_t count = judgement->profiles->count,
           added = (count - judgement->count) * sizeof(struct outcome);

    if (!added)
        return;
    judgement->outcomes = arena_resize(&profiles->judgement_arena, judgement->outcomes,
                                       count * sizeof(struct outcome));
    memset(judgement->outcomes + judgement->count, 0, added);
    judgement->count = count;
    profiles->judgement_bytes += added;
}

bool profiles_judge(struct profiles *profiles, int trait, struct pairs given,
                    struct judgement **judgement, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pairs own =
        trait < ASPECT_COUNT ? aspect_selectors(&scratch, trait, given) : (struct pairs){0};

    EACH(pair, given)
        if ((trait == TRAIT_VERSION && text_equal(pair->key, "versions"))
            || (trait == TRAIT_ADVISORIES && text_equal(pair->key, "advisory")))
            PUSH(&scratch, own, *pair);
    const char *key = url_query(&scratch, own);
    *judgement = NULL;
    EACH(known, profiles->judgements)
        if ((*known)->trait == trait && (*known)->torches == profiles->torches
            && text_equal((*known)->key, key))
            *judgement = *known;
    if (!*judgement && !start_judgement(profiles, trait, key, own, judgement, err))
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

static struct outcome judge_profile(const struct judgement *judgement,
                                    const struct profile *profile)
{
    AUTO_ARENA struct arena scratch = {0};
    struct package example = example_of(&scratch, profile);

    if (!specifier_admits(&judgement->versions, &example.name.version)
        || (judgement->advisory && !text_is_one_of(judgement->advisory, profile->key)))
        return (struct outcome){true, VERDICT_NO, VERDICT_NO, VERDICT_YES, 0};

    struct company company = profile->company;
    company.torches = *judgement->torches;

    struct fit fit = fit_judge_aspects(&scratch, &judgement->selectors, &example, company,
                                       1U << judgement->trait);
    return (struct outcome){true, fit.verdict, fit.rank, fit.kernels, (uint8_t)fit.matching_labels};
}

struct outcome judgement_of(struct judgement *judgement, uint32_t number)
{
    struct outcome *outcome = &judgement->outcomes[number];

    if (!outcome->known)
        *outcome = *judgement->key ? judge_profile(judgement, judgement->profiles->items[number])
                                   : (struct outcome){.known = true};
    return *outcome;
}

struct outcome judgements_combine(struct judgement *const judgements[ASPECT_COUNT],
                                  const uint32_t numbers[TRAIT_COUNT])
{
    struct outcome worst = {.known = true};

    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        struct outcome part = judgement_of(judgements[aspect], numbers[aspect]);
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
        if ((*judgement)->trait == ASPECT_GPU && (*judgement)->torches == profiles->torches
            && (*judgement)->count)
            memset((*judgement)->outcomes, 0, (*judgement)->count * sizeof(struct outcome));
}

void profiles_trim(struct profiles *profiles)
{
    if (profiles->judgement_bytes
        <= MAX_JUDGEMENT_BYTES + BYTES_FOR_EACH_GPU_PROFILE * profiles->traits[ASPECT_GPU].count)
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
