#include "pkg/name_facts.h"

#include <ctype.h>

#include "base/buffer.h"
#include "pkg/fact_input.h"

/* A word that a number may or must follow. */
struct word {
    const char *text;
    const char *key;         /* the fact that its number gives */
    const char *value;       /* or that the word itself gives */
    const char *accelerator; /* what it implies */
};

/* A word stands before any other that it starts with. */
static const struct word words[] = {
    {"cudnn", "cudnn", NULL, "cuda"},
    {"cuda", "cuda", NULL, "cuda"},
    {"cu", "cuda", NULL, "cuda"},
    {"rocm", "label.rocm", NULL, "rocm"},
    {"cpu", "accelerator", "none", NULL},
    {"pytorch", "label.torch", NULL, NULL},
    {"torch", "label.torch", NULL, NULL},
    {"pt", "label.torch", NULL, NULL},
    {"cxx11abitrue", "label.cxx11abi", "true", NULL},
    {"cxx11abifalse", "label.cxx11abi", "false", NULL},
    {"cxx11.abi", "label.cxx11abi", "true", NULL},
    {"avx512", "simd", "avx512", NULL},
    {"avx2", "simd", "avx2", NULL},
    {"avx", "simd", "avx", NULL},
};

struct reader {
    struct arena *arena;
    struct facts *facts;
    struct strings *warnings;
    const char *source;
};

static void offer(const struct reader *reader, const char *key, const char *value)
{
    facts_offer(reader->arena, reader->facts, (struct fact){key, value, reader->source},
                reader->warnings);
}

/* Digits and dots, up to a segment that is no version part: a commit hash or a date. */
static size_t number_size(const char *text)
{
    size_t size = strspn(text, DIGITS);

    while (size && text[size] == '.') {
        size_t digits = strspn(text + size + 1, DIGITS);
        if (!digits || digits > 3)
            break;
        size += 1 + digits;
    }
    return size;
}

static const char *number_value(struct arena *arena, const char *key, const char *number)
{
    const char *value;
    struct error ignored;

    if (text_equal(key, "label.torch") && !strchr(number, '.') && strlen(number) > 1) {
        /* "pt21" is 2.1 and "pt113" is 1.13, but "torch210" is 2.1.0 to some and 2.10 to others. */
        if (number[0] != '1' && strlen(number) > 2)
            return NULL;
        number = text_format(arena, "%c.%s", number[0], number + 1);
    }
    return fact_input_value(arena, key, number, &value, &ignored) ? value : NULL;
}

/* Offers the facts of the word at `text`, and returns its size, or 0 if there is none. */
static size_t take_word(const struct reader *reader, const char *text)
{
    EACH_OF(word, words) {
        const char *rest = text_after(text, word->text), *value = word->value;
        if (!rest)
            continue;
        if (!value) {
            size_t size = number_size(rest);
            value =
                size ? number_value(reader->arena, word->key, text_slice(reader->arena, rest, size))
                     : NULL;
            rest += size + (size && rest[size] == 'x');
        }
        bool whole_word = (!*rest || *rest == '.') && strlen(word->text) > 2;
        if (!value && !(word->accelerator && whole_word))
            continue;
        offer(reader, "accelerator", word->accelerator);
        offer(reader, word->key, value);
        return (size_t)(rest - text);
    }
    return 0;
}

const char *name_facts_of_local(struct arena *arena, const char *local, struct facts *facts,
                                struct strings *warnings)
{
    struct reader reader = {arena, facts, warnings, SAY(arena, "source.local", local)};
    struct buffer rest = {.arena = arena};

    while (*local) {
        size_t size = take_word(&reader, local);
        if (!size) {
            size = isalpha((unsigned char)*local) ? strspn(local, LOWER_CASE) : 1;
            buffer_add_bytes(&rest, local, size);
        }
        local += size;
    }
    return strings_join(arena, text_split(arena, buffer_text(&rest), "."), ".");
}

void name_facts_of_project(struct arena *arena, const char *project, struct facts *facts,
                           struct strings *warnings)
{
    struct reader reader = {arena, facts, warnings, SAY(arena, "source.project", project)};
    struct strings parts = text_split(arena, project, "-");

    for (size_t i = 1; i < parts.count; i++) {
        const char *part = parts.items[i];
        const char *number = text_after(part, text_starts(part, "cuda") ? "cuda" : "cu");
        bool names_cuda =
            number && isdigit((unsigned char)*number) && text_has_only(number, DIGITS "x");
        if (names_cuda || text_equal(part, "rocm"))
            take_word(&reader, part);
    }
}
