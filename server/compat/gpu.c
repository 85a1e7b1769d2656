#include "compat/gpu.h"

#include <ctype.h>

#include "base/message.h"
#include "compat/reference.h"
#include "pkg/gfx.h"
#include <fnmatch.h>

enum { MAX_NAME_SIZE = 120 };

/* If `name` starts with the letters and digits of `wanted` and a word ends there, what follows. */
static const char *after_words(const char *name, const char *wanted)
{
    for (; *wanted; name++) {
        if (!*name)
            return NULL;
        if (isalnum((unsigned char)*name) && tolower((unsigned char)*name) != *wanted++)
            return NULL;
    }
    return isalnum((unsigned char)*name) ? NULL : name;
}

static const char *without_brand(const char *name)
{
    static const char *const brands[] = {"nvidia", "geforce", "amd", "intel"};

    EACH_OF(brand, brands) {
        const char *rest = after_words(name, *brand);
        name = rest ? rest : name;
    }
    return name;
}

static bool is_named(const char *name, const char *wanted)
{
    /* A quick way to rule out most of the table. */
    for (const char *digit = wanted; (digit = strpbrk(digit, DIGITS)); digit++)
        if (!strchr(name, *digit))
            return false;

    const char *rest = after_words(without_brand(name), wanted);

    return rest && !strpbrk(rest, ALPHANUMERIC);
}

static bool has_words(const char *name, const char *wanted)
{
    for (const char *word = name; *word; word += strspn(word, " -()")) {
        if (after_words(word, wanted))
            return true;
        word += strcspn(word, " -()");
    }
    return false;
}

char *gpu_name_unmarked(struct arena *arena, const char *name)
{
    static const char *const marks[] = {"(tm)", "(r)", "™", "®"};
    char *plain = text_lower(arena, name);

    EACH_OF(mark, marks)
        plain = text_replace(arena, plain, *mark, "");
    return plain;
}

/* Lower-case letters and digits, without the brand and the suffixes that change nothing. */
static const char *search_key(struct arena *arena, const char *name)
{
    static const char *const noise[] = {"nvidia",     "geforce", "withmaxqdesign",
                                        "macedition", "amd",     "intel"};
    char *key = gpu_name_unmarked(arena, name), *end = key;

    for (const char *at = key; *at; at++)
        if (isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80)
            *end++ = *at;
    *end = '\0';
    EACH_OF(word, noise)
        key = text_replace(arena, key, *word, "");
    return key;
}

/* The tables of names, by maker. A name that several use, such as 780M or A40, is the first's. */
static const struct source {
    const char *column;
    enum reference_table table;
    bool starts_maker;
} sources[] = {{"compute_capability", REFERENCE_GPUS, false},
               {"compute_capabilities", REFERENCE_AMBIGUOUS_GPUS, false},
               {"gfx", REFERENCE_AMD_GPUS, true},
               {"kind", REFERENCE_INTEL_GPUS, true}};

/* Name and kind of each GPU that matches. */
static struct pairs find_gpus(struct arena *arena, const char *key,
                              bool (*matches)(const char *, const char *), bool is_intels)
{
    struct pairs found = {0};

    EACH_OF(source, sources) {
        if (is_intels && source->table != REFERENCE_INTEL_GPUS)
            continue;
        if (!*key || (source->starts_maker && found.count))
            break;
        EACH_ROW(row, source->table)
            if (matches(pairs_get(*row, "name"), key))
                pairs_add(arena, &found, pairs_get(*row, "name"), pairs_get(*row, source->column));
    }
    return found;
}

/* Memory sizes, boards and partitions, which leave the chip as it is. */
static bool is_trimming(const char *word)
{
    static const char *const patterns[] = {"[0-9]*gb",     "[0-9]*[0-9][abcgq]",
                                           "[0-9][abcgq]", "[0-9]g.*",
                                           "hbm*",         "sxm*",
                                           "nvl*",         "pcie",
                                           "mig",          "oam",
                                           "vf",           "oem",
                                           "laptop",       "embedded",
                                           "mobile",       "gpu",
                                           "graphics",     "series"};

    EACH_OF(pattern, patterns)
        if (fnmatch(*pattern, word, 0) == 0)
            return true;
    return false;
}

static struct pairs find_closest(struct arena *arena, const char *name)
{
    struct strings words = text_split(arena, gpu_name_unmarked(arena, name), " -_()");
    bool is_intels = strcasestr(name, "intel");
    struct pairs found = {0};

    /* The numbers of processors, and of their plain graphics, are too many to list. */
    for (size_t i = 1; i < words.count; i++)
        if (text_is_one_of(words.items[i - 1], "ultra graphics uhd hd")
            && isdigit((unsigned char)*words.items[i])
            && text_is_one_of(words.items[0], "intel core uhd iris"))
            words.count = i;

    while (words.count && !found.count) {
        const char *key = search_key(arena, strings_join(arena, words, " "));
        found = find_gpus(arena, key, is_named, is_intels);
        if (!found.count)
            found = find_gpus(arena, key, has_words, is_intels);
        words.count = is_trimming(words.items[words.count - 1]) ? words.count - 1 : 0;
    }
    return found;
}

enum intel_gpu gpu_intel_kind(const char *word)
{
    static const char *const words[] = {
        [INTEL_PLAIN] = "plain", [INTEL_INTEGRATED] = "integrated", [INTEL_CARD] = "card"};

    for (enum intel_gpu kind = INTEL_PLAIN; kind <= INTEL_CARD; kind++)
        if (text_equal(word, words[kind]))
            return kind;
    return INTEL_NONE;
}

bool gpu_named(struct arena *arena, const char *name, struct gpu *gpu, struct error *err)
{
    enum { MAX_EXAMPLES = 6 };
    struct strings seen = {0}, examples = {0};

    *gpu = (struct gpu){.gfx = gfx_spell(arena, text_lower(arena, text_trim(arena, name)))};
    if (gpu->gfx)
        return true;

    struct pairs found = find_closest(arena, text_slice(arena, name, strnlen(name, MAX_NAME_SIZE)));
    EACH(candidate, found) {
        if (!strings_contain(seen, candidate->value) && examples.count < MAX_EXAMPLES)
            PUSH_FORMAT(arena, examples, "%s (%s)", candidate->key, candidate->value);
        strings_add(arena, &seen, candidate->value);
    }
    if (!seen.count)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.unknown-gpu", PRINTED("%.80s", name));
    if (seen.count > 1 || strchr(seen.items[0], ','))
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.ambiguous-gpu", PRINTED("%.80s", name),
                           strings_join(arena, examples, ", "));

    struct dotted capability = dotted_parse(seen.items[0]);
    *gpu = (struct gpu){target_capability_of(capability), .intel = gpu_intel_kind(seen.items[0])};
    if (!capability.count && !gpu->intel)
        gpu->gfx = seen.items[0];
    return true;
}

static bool starts_with_key(const char *name, const char *wanted)
{
    AUTO_ARENA struct arena scratch = {0};

    return text_starts(search_key(&scratch, name), wanted);
}

bool gpu_name_is_whole(struct arena *arena, const char *name)
{
    const char *key = search_key(arena, name);
    struct pairs named = find_gpus(arena, key, is_named, false),
                 longer = named.count ? find_gpus(arena, key, starts_with_key, false) : named;

    EACH(other, longer)
        if (!text_equal(other->value, named.items[0].value))
            return false;
    return named.count > 0;
}

static int compare_groups(const void *left, const void *right)
{
    return dotted_compare(dotted_parse(((const struct gpu_group *)left)->capability),
                          dotted_parse(((const struct gpu_group *)right)->capability));
}

struct gpu_groups gpu_all(struct arena *arena)
{
    struct gpu_groups groups = {0};

    EACH_ROW(row, REFERENCE_GPUS) {
        const char *capability = pairs_get(*row, "compute_capability");
        const char *name = pairs_get(*row, "name"), *plain = text_after(name, "NVIDIA ");
        size_t place = groups.count;
        while (place && !text_equal(groups.items[place - 1].capability, capability))
            place--;
        if (!place)
            PUSH(arena, groups, {.capability = capability});
        PUSH(arena, groups.items[(place ? place : groups.count) - 1].names, plain ? plain : name);
    }
    SORT(groups, compare_groups);
    return groups;
}

struct strings gpu_all_of_others(struct arena *arena)
{
    struct strings names = {0};

    EACH_ROW(row, REFERENCE_AMD_GPUS)
        PUSH(arena, names, pairs_get(*row, "name"));
    EACH_ROW(row, REFERENCE_INTEL_GPUS)
        PUSH(arena, names, pairs_get(*row, "name"));
    return names;
}
