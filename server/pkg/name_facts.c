#include "pkg/name_facts.h"

#include <ctype.h>

#include "base/buffer.h"
#include "pkg/fact_input.h"
#include "pkg/torch.h"

/* A word that a number may or must follow. */
struct word {
    const char *text;
    const char *key;              /* the fact that its number gives */
    const char *value;            /* or that the word itself gives */
    enum accelerator accelerator; /* what it implies */
};

/* A word stands before any other that it starts with. */
static const struct word words[] = {
    {"cudnn", "cudnn", NULL, ACCELERATOR_CUDA},
    {"cuda", "cuda", NULL, ACCELERATOR_CUDA},
    {"cu", "cuda", NULL, ACCELERATOR_CUDA},
    {"rocmsdk", "label.rocm", NULL, ACCELERATOR_ROCM},
    {"rocm", "label.rocm", NULL, ACCELERATOR_ROCM},
    {XPU_KEY, "accelerator", XPU_KEY, ACCELERATOR_XPU},
    {"cpu", "accelerator", "none", ACCELERATOR_UNKNOWN},
    {"pytorch", "label.torch", NULL, ACCELERATOR_UNKNOWN},
    {"torch", "label.torch", NULL, ACCELERATOR_UNKNOWN},
    {"pt", "label.torch", NULL, ACCELERATOR_UNKNOWN},
    {"cxx11abitrue", "label.cxx11abi", "true", ACCELERATOR_UNKNOWN},
    {"cxx11abifalse", "label.cxx11abi", "false", ACCELERATOR_UNKNOWN},
    {"cxx11abi1", "label.cxx11abi", "true", ACCELERATOR_UNKNOWN},
    {"cxx11abi0", "label.cxx11abi", "false", ACCELERATOR_UNKNOWN},
    {"cxx11.abi", "label.cxx11abi", "true", ACCELERATOR_UNKNOWN},
    {"avx512", "simd", "avx512", ACCELERATOR_UNKNOWN},
    {"avx2", "simd", "avx2", ACCELERATOR_UNKNOWN},
    {"avx.fma", "simd", "fma", ACCELERATOR_UNKNOWN},
    {"avxfma", "simd", "fma", ACCELERATOR_UNKNOWN},
    {"avx", "simd", "avx", ACCELERATOR_UNKNOWN},
};

struct reader {
    struct arena *arena;
    struct facts *facts;
    struct strings *warnings;
    const char *source;
    struct facts foreseen; /* all that a first reading found */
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

/* "210" is 2.1.0 or 2.10, and no CUDA or ROCm has served both. */
static enum answer is_after_torch_2_9(struct facts facts)
{
    struct dotted cuda = dotted_parse(facts_get(facts, "cuda")),
                  rocm = dotted_parse(facts_get(facts, LABEL_PREFIX "rocm"));

    return cuda.count ? dotted_reaches(cuda, dotted_parse("12.6"))
                      : dotted_reaches(rocm, dotted_parse("6.4"));
}

/* Puts the dots into 21, 113, 240 and 2100. PyG, which writes "pt", gives no patch level. */
static const char *unpack_torch(const struct reader *reader, const char *word, const char *digits)
{
    size_t size = strlen(digits);
    bool may_have_patch = size == 3 && !text_equal(word, "pt");
    enum answer has_long_minor = size > 2 ? ANSWER_YES : ANSWER_NO;

    if (may_have_patch && text_starts(digits, "21"))
        has_long_minor = is_after_torch_2_9(reader->foreseen);
    else if (may_have_patch && !text_starts(digits, "11"))
        has_long_minor = ANSWER_NO;
    if (size > 4 || has_long_minor == ANSWER_UNKNOWN)
        return NULL;

    int minor_size = has_long_minor == ANSWER_YES ? 2 : 1;
    const char *patch = digits + 1 + minor_size;
    return text_format(reader->arena, "%c.%.*s%s%s", *digits, minor_size, digits + 1,
                       *patch ? "." : "", patch);
}

/* NVIDIA's containers are numbered by year and month, as in torch25.06. */
static bool is_container_release(const char *number)
{
    enum { FIRST_YEAR = 19 };

    return strchr(number, '.') && dotted_parse(number).part[0] >= FIRST_YEAR;
}

static struct fact torch_fact(const struct reader *reader, const char *word, const char *number,
                              const char **rest)
{
    static const char *const open_ends[] = {"andhigher", "andlater", "andabove", "andup", "plus"};

    if (is_container_release(number))
        return (struct fact){LABEL_PREFIX "ngc", .value = number};
    if (!strchr(number, '.') && strlen(number) > 1)
        number = unpack_torch(reader, word, number);
    EACH_OF(ending, open_ends) {
        const char *after = text_after(*rest + (**rest == '.'), *ending);
        if (number && after) {
            *rest = after;
            return (struct fact){TORCH_LABEL, .value = text_format(reader->arena, "%s+", number)};
        }
    }
    return (struct fact){TORCH_LABEL, .value = number};
}

/* The fact that the number after a word gives; its value is NULL if there is none. */
static struct fact take_number(const struct reader *reader, const struct word *word,
                               const char **rest)
{
    size_t size = number_size(*rest);
    const char *number = text_slice(reader->arena, *rest, size);
    struct fact fact = {.key = word->key};

    *rest += size + (size && (*rest)[size] == 'x');
    if (!size)
        return fact;
    if (text_equal(word->key, TORCH_LABEL))
        return torch_fact(reader, word->text, number, rest);
    if (word->accelerator == ACCELERATOR_ROCM)
        fact.value = dotted_text(reader->arena, dotted_parse_rocm(number));
    else if (!fact_input_value(reader->arena, word->key, number, &fact.value, ERROR_IGNORED))
        fact.value = NULL;
    return fact;
}

/* Offers the facts of the word at `text`, and returns its size, or 0 if there is none. */
static size_t take_word(const struct reader *reader, const char *text)
{
    EACH_OF(word, words) {
        const char *rest = text_after(text, word->text);
        if (!rest)
            continue;

        struct fact fact = word->value ? (struct fact){word->key, .value = word->value}
                                       : take_number(reader, word, &rest);
        bool whole_word = (!*rest || *rest == '.') && strlen(word->text) > 2;
        if (!fact.value && !(word->accelerator && whole_word))
            continue;
        offer(reader, "accelerator", accelerators[word->accelerator].name);
        offer(reader, fact.key, fact.value);
        if (word->accelerator == ACCELERATOR_ROCM)
            offer(reader, "rocm",
                  dotted_text(reader->arena, dotted_cut(dotted_parse(fact.value), 2)));
        return (size_t)(rest - text);
    }
    return 0;
}

static const char *read_local(const struct reader *reader, const char *local)
{
    struct arena *arena = reader->arena;
    struct buffer rest = {.arena = arena};

    while (*local) {
        size_t size = take_word(reader, local);
        if (!size) {
            size = isalpha((unsigned char)*local) ? strspn(local, LOWER_CASE) : 1;
            buffer_add_bytes(&rest, local, size);
        }
        local += size;
    }
    return strings_join(arena, text_split(arena, buffer_text(&rest), "."), ".");
}

const char *name_facts_of_local(struct arena *arena, const char *local, struct facts *facts,
                                struct strings *warnings)
{
    struct facts foreseen = {0};

    /* The CUDA that says how to read torch's digits may stand after them. */
    PUSH_ALL(arena, foreseen, *facts);
    read_local(&(struct reader){arena, &foreseen, .source = ""}, local);
    return read_local(
        &(struct reader){arena, facts, warnings, SAY(arena, "source.local", local), foreseen},
        local);
}

static bool ends_in_major(const char *word)
{
    enum { LARGEST_MAJOR = 19 };
    struct dotted number = dotted_parse(word + strspn(word, LOWER_CASE));

    return number.count == 1 && number.part[0] <= LARGEST_MAJOR;
}

void name_facts_of_folder(struct arena *arena, const char *name, struct facts *facts)
{
    struct buffer local = {.arena = arena};
    const char *before = "";

    EACH_PIECE(part, arena, text_lower(arena, name), "-_+=,()[] ") {
        bool is_number = isdigit((unsigned char)*part), is_digit = is_number && !part[1];
        /* "cuda-9_2" is one version, but "cu92_1.8.0" is two. */
        if (is_number && text_is_one_of(before, "cu cuda cudnn rocm torch pytorch"))
            buffer_add(&local, part);
        else if (is_digit && ends_in_major(before))
            buffer_format(&local, ".%s", part);
        else
            buffer_format(&local, "..%s", part);
        before = part;
    }
    name_facts_of_local(arena, buffer_text(&local), facts, NULL);
}

static bool is_cuda_word(const char *part)
{
    const char *number = text_after(part, text_starts(part, "cuda") ? "cuda" : "cu");

    return text_equal(part, "cuda")
           || (number && isdigit((unsigned char)*number) && text_has_only(number, DIGITS "x"));
}

bool name_facts_project_says_cuda(const char *project)
{
    AUTO_ARENA struct arena scratch = {0};

    EACH_PIECE(part, &scratch, project, "-")
        if (is_cuda_word(part))
            return true;
    return false;
}

void name_facts_of_project(struct arena *arena, const char *project, struct facts *facts,
                           struct strings *warnings)
{
    struct reader reader = {arena, facts, warnings,
                            .source = SAY(arena, "source.project", project)};
    struct strings parts = text_split(arena, project, "-");

    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i], *number = text_after(part, "rocm");
        if (is_cuda_word(part)) {
            take_word(&reader, part);
        } else if (i && text_equal(part, XPU_KEY) && !text_starts(project, "paddle")) {
            /* PaddlePaddle's XPU is Baidu's chip. */
            offer(&reader, "accelerator", XPU_KEY);
        } else if (i && number && (!*number || text_has_only(number, DIGITS))) {
            /* jax-rocm7-plugin, cupy-rocm-7-0 */
            if (!*number)
                number = strings_join(
                    arena, (struct strings){parts.items + i + 1, parts.count - i - 1}, ".");
            offer(&reader, "accelerator", "rocm");
            offer(&reader, "rocm", dotted_text(arena, dotted_cut(dotted_parse_rocm(number), 2)));
        }
    }
}
