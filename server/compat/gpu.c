#include "compat/gpu.h"

#include <ctype.h>

#include "base/message.h"
#include "compat/reference.h"
#include "pkg/dotted.h"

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
    static const char *const brands[] = {"nvidia", "geforce"};

    EACH_OF(brand, brands) {
        const char *rest = after_words(name, *brand);
        name = rest ? rest : name;
    }
    return name;
}

static bool is_named(const char *name, const char *wanted)
{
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

/* Lower-case letters and digits, without the brand and the suffixes that change nothing. */
static const char *search_key(struct arena *arena, const char *name)
{
    static const char *const noise[] = {"nvidia", "geforce", "withmaxqdesign", "macedition"};
    char *key = text_lower(arena, name), *end = key;

    for (const char *at = key; *at; at++)
        if (isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80)
            *end++ = *at;
    *end = '\0';
    EACH_OF(word, noise)
        key = text_replace(arena, key, *word, "");
    return key;
}

/* Name and capabilities of each GPU that matches. */
static struct pairs find_gpus(struct arena *arena, const char *key,
                              bool (*matches)(const char *, const char *))
{
    struct pairs found = {0};

    EACH(row, *reference_table(REFERENCE_GPUS))
        if (matches(pairs_get(*row, "name"), key))
            pairs_add(arena, &found, pairs_get(*row, "name"),
                      pairs_get(*row, "compute_capability"));
    EACH(row, *reference_table(REFERENCE_AMBIGUOUS_GPUS))
        if (matches(pairs_get(*row, "name"), key))
            pairs_add(arena, &found, pairs_get(*row, "name"),
                      pairs_get(*row, "compute_capabilities"));
    return found;
}

bool gpu_capability(struct arena *arena, const char *name, struct targets *capabilities,
                    struct error *err)
{
    enum { MAX_EXAMPLES = 6 };
    const char *key = search_key(arena, name);
    struct strings seen = {0}, examples = {0};
    struct pairs found = *key ? find_gpus(arena, key, is_named) : (struct pairs){0};

    if (*key && !found.count)
        found = find_gpus(arena, key, has_words);
    EACH(gpu, found) {
        if (!strings_contain(seen, gpu->value) && examples.count < MAX_EXAMPLES)
            PUSH(arena, examples, text_format(arena, "%s (%s)", gpu->key, gpu->value));
        strings_add(arena, &seen, gpu->value);
    }
    if (!seen.count)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.unknown-gpu", PRINTED("%.80s", name));
    if (seen.count > 1 || strchr(seen.items[0], ','))
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.ambiguous-gpu", PRINTED("%.80s", name),
                           strings_join(arena, examples, ", "));
    return targets_parse(arena, seen.items[0], capabilities, err);
}

struct gpu_groups gpu_all(struct arena *arena)
{
    struct gpu_groups groups = {0};

    /* The table is in that order. */
    EACH(row, *reference_table(REFERENCE_GPUS)) {
        const char *capability = pairs_get(*row, "compute_capability");
        if (!groups.count || !text_equal(groups.items[groups.count - 1].capability, capability))
            PUSH(arena, groups, {.capability = capability});
        const char *name = pairs_get(*row, "name"), *plain = text_after(name, "NVIDIA ");
        strings_add(arena, &groups.items[groups.count - 1].names, plain ? plain : name);
    }
    return groups;
}

static const char *capability_cell(int capability, const char *column)
{
    EACH(row, *reference_table(REFERENCE_CAPABILITIES)) {
        const char *cc = pairs_get(*row, "cc");
        /* The last digit rules out most rows without parsing. */
        if (cc[strlen(cc) - 1] - '0' == capability % 10
            && dotted_parse(cc).part[0] == capability / 10)
            return pairs_get(*row, column);
    }
    return NULL;
}

bool gpu_runs(struct target code, int capability)
{
    if (code.capability == capability)
        return true;
    if (code.capability > capability || code.suffix == 'a')
        return false;
    if (code.suffix == 'f') {
        const char *family = capability_cell(code.capability, "family");
        return family && text_equal(family, capability_cell(capability, "family"));
    }
    /* Tegra promises no binary compatibility, across minors or with desktop GPUs. */
    return code.ptx
           || (code.capability / 10 == capability / 10 && !capability_cell(capability, "tegra")
               && !capability_cell(code.capability, "tegra"));
}
