#include "registry/sieve.h"

enum { SHORTEST_HASH = 8 };

struct strings sieve_words(struct arena *arena, const char *search)
{
    const char *name = text_lower(arena, search ? filename_repair(arena, search) : "");
    const char *stem = text_replace(arena, text_replace(arena, name, ".whl", ""), ".tar.gz", "");
    struct strings pieces =
                       text_split(arena, text_replace(arena, stem, ".zip", ""), WHITE_SPACE "-"),
                   words = {0};

    EACH_STRING(piece, pieces)
        if (words.count <= SIEVE_MAX_WORDS)
            strings_add(arena, &words, piece);
    return words;
}

static uint32_t mark_words(struct strings words, const char *text)
{
    uint32_t mark = 0;

    for (size_t i = 0; i < words.count; i++)
        mark |= strstr(text, words.items[i]) ? 1U << (SIEVE_FIRST_WORD + i) : 0;
    return mark;
}

uint32_t sieve_mark_project(const struct sieve *sieve, const struct roster_project *project)
{
    const char *wanted = sieve->query->project;

    return (wanted && !text_equal(wanted, project->name) ? 1U << FILTER_PROJECT : 0)
           | mark_words(sieve->name_words, project->name);
}

static void mark_profiles(struct sieve *sieve, struct arena *arena, int trait)
{
    struct judgement *judgement = sieve->judgements[trait];
    const struct profile_list *profiles = judgement->profiles;

    if (!*judgement->key && !sieve->words.count)
        return;
    uint32_t *marks = arena_alloc(arena, profiles->count * sizeof *marks), any = 0;
    for (uint32_t i = 0; i < profiles->count; i++) {
        marks[i] = judgement_of(judgement, i).verdict == VERDICT_NO ? 1U << trait : 0;
        if (sieve->words.count)
            marks[i] |= mark_words(sieve->words, profiles->items[i]->words);
        any |= marks[i];
    }
    sieve->telling[sieve->telling_count].trait = trait;
    sieve->telling[sieve->telling_count].marks = marks;
    sieve->telling_count += any != 0;
}

static bool prepare_search(struct sieve *sieve, struct survey *survey, struct arena *arena)
{
    struct strings words = sieve->words = sieve_words(arena, sieve->query->search);

    for (size_t i = 0; i < words.count; i++) {
        sieve->all_words |= 1U << (SIEVE_FIRST_WORD + i);
        PUSH(arena, sieve->name_words,
             text_replace(arena, text_replace(arena, words.items[i], "_", "-"), ".", "-"));
    }
    return words.count != 1 || strlen(words.items[0]) < SHORTEST_HASH
           || !text_has_only(words.items[0], DIGITS "abcdef")
           || build_rows_by_hash_start(survey->txn, words.items[0], &sieve->hashed);
}

bool sieve_prepare(struct sieve *sieve, struct survey *survey, struct roster *roster,
                   const struct browse_query *query, struct arena *arena)
{
    *sieve = (struct sieve){.roster = roster, .query = query};
    EACH(selector, query->selectors.given)
        PUSH(arena, sieve->given, *selector);
    if (query->versions)
        pairs_add(arena, &sieve->given, "versions", query->versions);
    if (query->advisory)
        pairs_add(arena, &sieve->given, "advisory", query->advisory);
    for (int status = 0; status < STANDING_COUNT; status++)
        if (query->status && !text_equal(query->status, offer_name(status)))
            sieve->status_marks[status] = 1U << FILTER_STATUS;
    if (!prepare_search(sieve, survey, arena))
        return false;
    for (int trait = 0; trait < TRAIT_COUNT; trait++) {
        if (!profiles_judge(&roster->profiles, trait, sieve->given, &sieve->judgements[trait],
                            survey->op->err))
            return false;
        mark_profiles(sieve, arena, trait);
    }
    return true;
}
