/* The facts in a table's cells. */
#include <ctype.h>

#include "formats/table_cells.h"
#include "pkg/dotted.h"
#include "pkg/fact_input.h"
#include "pkg/torch.h"

enum { MAX_FEATURES = 16, MAX_FEATURE_SIZE = 20 };

#define YES "yes y true ✓ ✔ ✔️ ✅ √ :heavy_check_mark: :white_check_mark: 是"
#define NO "no n false none ✗ ✘ ❌ :x: 否 无"
#define BETWEEN_WORDS " \t,;/&()[]'\""

const char *table_cell_plain(struct arena *arena, const char *text)
{
    enum { MAX_CELL_SIZE = 2000 };
    char *plain =
        text_replace(arena, text_slice(arena, text, strnlen(text, MAX_CELL_SIZE)), "\u3001", ",");
    char *out = plain;

    for (const char *at = plain; *at; at++) {
        /* U+FF01 to U+FF1F are the signs and digits from "!" to "?". */
        unsigned char last = text_starts(at, "\xEF\xBC") ? (unsigned char)at[2] : 0;
        bool wide = last >= 0x81 && last <= 0x9F;
        *out++ = (char)(wide ? last - 0x81 + '!' : *at);
        at += wide ? 2 : 0;
    }
    *out = 0;
    return plain;
}

bool table_cell_is_blank(struct arena *arena, const char *text)
{
    return !*text || text_has_only(text, "-_?. ")
           || text_is_one_of(text_lower(arena, text), "n/a na n.a. #n/a nan null unknown tbd …");
}

/* "9,0" from a spreadsheet with decimal commas is one number. */
static const char *with_decimal_point(struct arena *arena, const char *text)
{
    const char *comma = text + strspn(text, DIGITS);
    bool decimal = comma > text && *comma == ',' && text_has_only(comma + 1, DIGITS)
                   && (strlen(comma + 1) == 1 || comma == text + 1);

    return decimal ? text_replace(arena, text, ",", ".") : text;
}

/* Reads "9.0", "CUDA 9.0 + cuDNN 7" and "11.7.0_516.01/8.4.0.27", where a driver follows "_". */
static bool read_versions(struct arena *arena, const struct column *column, const char *text,
                          struct pairs *fields, struct error *err)
{
    const char *key = text_starts(column->name, "cudnn") ? "cudnn" : "cuda";
    const char *second = text_equal(key, "cuda") ? "cudnn" : "cuda";
    bool combined = column->role == COLUMN_CUDA_AND_CUDNN;
    const char *before_remark = text_slice(arena, text, strcspn(text, combined ? "" : "("));
    struct strings words = text_split(arena, before_remark, BETWEEN_WORDS "+");

    if (text_is_one_of(text, NO " cpu") || text_is_one_of(text, YES " gpu")) {
        if (column->role != COLUMN_CUDNN)
            pairs_add(arena, fields, "accelerator",
                      text_is_one_of(text, YES " gpu") ? "cuda" : "none");
        return true;
    }
    EACH_STRING(word, words) {
        if (text_starts(word, "cu"))
            key = text_starts(word, "cudnn") ? "cudnn" : "cuda";
        if (text_is_one_of(word, "cuda cudnn and with"))
            continue;
        if (!key)
            return FAIL(err, ERROR_INVALID, "%.60s is '%.80s', but must be one version",
                        column->heading, text);
        size_t size = isdigit((unsigned char)*word) ? strcspn(word, "_") : strlen(word);
        if (!table_cell_is_blank(arena, word))
            pairs_add(arena, fields, key, text_slice(arena, word, size));
        key = combined && !text_equal(key, second) ? second : NULL;
    }
    return true;
}

static void read_capabilities(struct arena *arena, const char *text, struct pairs *fields)
{
    const char *joined = text_replace(arena, text_replace(arena, text, " +", "+"), "+ ", "+");
    struct strings words = text_split(arena, joined, BETWEEN_WORDS "|"), targets = {0};

    if (text_is_one_of(text, NO))
        return;
    /* "6.0-8.6" and "7.x" do not say which of those the build has code for. */
    if (isdigit((unsigned char)*text)
        && (strpbrk(text, "-~") || strstr(text, "–") || strstr(text, ".x") || text_ends(text, "+")))
        return;
    EACH_STRING(word, words) {
        /* A spreadsheet shortens 7.0 to 7. */
        if (strlen(word) == 1 && isdigit((unsigned char)*word))
            PUSH_FORMAT(arena, targets, "%s.0", word);
        else if (!text_is_one_of(word, "compute capability cc sm and"))
            PUSH(arena, targets, word);
    }
    pairs_add(arena, fields, "cc", strings_join(arena, targets, " "));
}

/* In free text, only what is marked as one is a capability: "sm_50", or "Compute 3.0,3.5". */
static void find_capabilities(struct arena *arena, struct strings words, struct pairs *fields)
{
    bool announced = false;

    EACH_STRING(word, words) {
        if (text_is_one_of(word, "no not without except"))
            return;
        bool listed = announced && dotted_parse(word).count == 2;
        if (listed || text_starts(word, "sm_") || text_starts(word, "compute_"))
            pairs_add(arena, fields, "cc",
                      text_slice(arena, word, strlen(word) - text_ends(word, ".")));
        announced = listed || text_is_one_of(word, "compute cc")
                    || (announced && text_is_one_of(word, "capability capabilities and"));
    }
}

/* A build needs the highest of the levels that its row names. */
static void raise_simd(struct arena *arena, const char *level, struct pairs *fields)
{
    const char *known = pairs_get(*fields, "simd");

    if (fact_simd_rank(level) <= (known ? fact_simd_rank(known) : -1))
        return;
    *fields = pairs_without(arena, *fields, "simd");
    pairs_add(arena, fields, "simd", level);
}

/* Such as XLA or MKL. */
static bool is_feature(const char *word)
{
    return islower((unsigned char)*word) && text_has_only(word, LOWER_CASE DIGITS "_-")
           && strlen(word) <= MAX_FEATURE_SIZE && !text_starts(word, "sse")
           && !text_starts(word, "avx")
           && !text_is_one_of(word, "and with only none cpu gpu cuda rocm torch cxx11abi");
}

static void find_simd(struct arena *arena, struct strings words, struct table_row *row)
{
    EACH_STRING(word, words) {
        if (text_is_one_of(word, "no not without"))
            return;
        raise_simd(arena, word, &row->fields);
        if (fact_simd_rank(word) < 0 && is_feature(word) && row->features.count < MAX_FEATURES)
            strings_add(arena, &row->features, word);
    }
}

/* "2.9.0+" and ">= 2.9" are that release and later ones. */
static bool read_torch(struct arena *arena, const char *text, struct pairs *fields,
                       struct error *err)
{
    const char *spelt = text_replace(arena, text_replace(arena, text, "≥", ">="), " ", "");
    const char *lowest = text_after(spelt, ">=");
    const char *start = lowest ? lowest : spelt + (*spelt == 'v');
    const char *release = text_slice(arena, start, strcspn(start, "("));

    release = text_ends(release, ".x") ? text_slice(arena, release, strlen(release) - 2) : release;
    if (dotted_prefix(release, NULL).count < 2 || !text_has_only(release, LOWER_CASE DIGITS ".+"))
        return FAIL(err, ERROR_INVALID,
                    "torch is '%.80s', but must be one version, as in 2.6 or 2.9+", text);
    pairs_add(arena, fields, "label.torch", lowest ? text_format(arena, "%s+", release) : release);
    return true;
}

static void read_hardware(struct arena *arena, const char *text, struct strings words,
                          struct pairs *fields)
{
    if (strings_contain(words, "rocm"))
        pairs_add(arena, fields, "accelerator", "rocm");
    else if (text_is_one_of(text, NO " cpu cpu-only") || text_equal(text, "cpu only"))
        pairs_add(arena, fields, "accelerator", "none");
    else if (strings_contain(words, "cuda") && !strings_contain(words, "no"))
        pairs_add(arena, fields, "accelerator", "cuda");
    find_capabilities(arena, words, fields);
}

bool table_facts_of_cell(struct arena *arena, const struct column *column, const char *text,
                         struct table_row *row, struct error *err)
{
    struct pairs *fields = &row->fields;
    const char *lower = text_lower(arena, text);
    struct strings words = text_split(arena, lower, BETWEEN_WORDS "+");

    if (table_cell_is_blank(arena, text))
        return true;
    switch (column->role) {
    case COLUMN_CUDA:
    case COLUMN_CUDNN:
    case COLUMN_CUDA_AND_CUDNN:
        return read_versions(arena, column, with_decimal_point(arena, lower), fields, err);
    case COLUMN_TORCH:
        return read_torch(arena, with_decimal_point(arena, lower), fields, err);
    case COLUMN_TORCH_ABI:
        if (text_is_one_of(lower, YES " 1 " NO " 0"))
            pairs_add(arena, fields, TORCH_ABI_LABEL,
                      text_is_one_of(lower, YES " 1") ? "true" : "false");
        break;
    case COLUMN_ROCM:
    case COLUMN_GFX:
        if (text_is_one_of(lower, YES))
            pairs_add(arena, fields, "accelerator", "rocm");
        else if (!text_is_one_of(lower, NO))
            pairs_add(arena, fields, column->role == COLUMN_ROCM ? "rocm" : "gfx",
                      with_decimal_point(arena, lower));
        break;
    case COLUMN_CAPABILITIES:
        read_capabilities(arena, with_decimal_point(arena, lower), fields);
        break;
    case COLUMN_HARDWARE:
        read_hardware(arena, lower, words, fields);
        break;
    case COLUMN_SIMD:
        find_simd(arena, words, row);
        break;
    case COLUMN_SIMD_TICK:
        if (text_is_one_of(lower, YES " 1"))
            raise_simd(arena, column->name, fields);
        break;
    case COLUMN_DATE:
        /* A column that speaks of building counts before any other date. */
        if (!text_is_one_of(column->name, "date released releasedate"))
            *fields = pairs_without(arena, *fields, "built");
        if (!pairs_get(*fields, "built"))
            pairs_add(arena, fields, "built", text);
        break;
    case COLUMN_NOTES:
        find_capabilities(arena, words, fields);
        break;
    default:
        break;
    }
    return true;
}
