#include "formats/error_text.h"

#include "base/message.h"
#include "compat/gpu.h"
#include "compat/reference.h"

enum { MAX_SYMPTOMS = 20, MAX_MODULES = 20, MAX_LINE = 2000 };

#define NAME_CHARACTERS ALPHANUMERIC "._+-"

static const char *const readers[SYMPTOM_COUNT] = {
    [SYMPTOM_LIBRARY] = "library",
    [SYMPTOM_NO_KERNEL] = "kernels",
    [SYMPTOM_WARNING] = "capability-warning",
    [SYMPTOM_CUDNN] = "cudnn",
    [SYMPTOM_DRIVER] = "driver",
    [SYMPTOM_INSTRUCTION] = "simd",
    [SYMPTOM_GLIBC] = "glibc",
    [SYMPTOM_TORCH_ABI] = "torch-abi",
    [SYMPTOM_TAGS] = "tags",
    [SYMPTOM_PTX] = "ptx",
    [SYMPTOM_NO_HIP_KERNEL] = "hip-kernels",
    [SYMPTOM_GLIBCXX] = "glibcxx",
    [SYMPTOM_NVJITLINK] = "nvjitlink",
    [SYMPTOM_DLL] = "dll",
    [SYMPTOM_DLL_DEPENDENCY] = "dll-need",
    [SYMPTOM_OPERATOR] = "operator",
    [SYMPTOM_TORCH_CUDA] = "torch-cuda",
    [SYMPTOM_OTHER_TORCH] = "other-torch",
    [SYMPTOM_CPU_TORCH] = "cpu-torch",
    [SYMPTOM_FLASH_ATTENTION] = "flash-attention",
};

static struct dotted version_after(const char *text, const char *words)
{
    const char *found = strcasestr(text, words);

    found = found ? found + strlen(words) : "";
    return dotted_prefix(found + strspn(found, ":= "), NULL);
}

/* Logs pack 7.3.1 as 7301 and, from cuDNN 9 on, 9.2.1 as 90201. */
static struct dotted cudnn_after(const char *line, const char *words)
{
    struct dotted version = version_after(line, words);
    int packed = version.part[0], unit = packed >= 10000 ? 10000 : 1000;

    if (version.count == 1 && packed >= 1000)
        return (struct dotted){2, {packed / unit, packed % unit / 100}};
    return dotted_cut(version, 2);
}

static struct dotted capability_in(const char *text)
{
    static const char *const openings[] = {"of compute capability (cc)", "of cuda capability",
                                           "compute capability"};
    int packed = version_after(text, "cuda capability sm_").part[0];

    if (packed)
        return (struct dotted){2, {packed / 10, packed % 10}};
    EACH_OF(opening, openings)
        if (version_after(text, *opening).count)
            return dotted_cut(version_after(text, *opening), 2);
    return (struct dotted){0};
}

/* Torch warns of any GPU beyond its newest code, though that runs on later minors. */
static void read_warning(const char *text, struct symptom *symptom)
{
    enum { MAX_GPUS = 64 };
    const char *range = strcasestr(text, "maximum cuda capability"), *at = text;
    struct dotted newest = version_after(range ? range : "", ") - (");

    symptom->kind = SYMPTOM_NO_KERNEL;
    for (int gpu = 0; gpu < MAX_GPUS && (at = strcasestr(at, "which is of c")); gpu++, at++) {
        symptom->have = capability_in(PRINTED("%.60s", at));
        if (newest.count != 2 || symptom->have.count != 2
            || !gpu_runs((struct target){.capability = target_capability_of(newest)},
                         target_capability_of(symptom->have)))
            return;
    }
    symptom->kind = SYMPTOM_HARMLESS;
    symptom->need = newest;
}

/* NULL if no such characters follow the words. */
static const char *word_after(struct arena *arena, const char *text, const char *words,
                              const char *characters)
{
    enum { MAX_SIZE = 200 };
    const char *found = strcasestr(text, words);
    size_t size = found ? strspn(found += strlen(words), characters) : 0;

    return size && size <= MAX_SIZE ? text_slice(arena, found, size) : NULL;
}

static bool is_library_name(const char *word)
{
    return text_ends(word, ".dll") || text_ends(word, ".DLL") || text_ends(word, ".dylib")
           || text_ends(word, ".so") || strstr(word, ".so.");
}

static const char *library_among(struct arena *arena, const char *part, bool takes_first)
{
    struct strings pieces = text_split(arena, part, " \t:;,'\"`()[]/\\");
    const char *found = NULL;

    EACH_STRING(piece, pieces) {
        const char *name = text_slice(arena, piece, strlen(piece) - text_ends(piece, "."));
        if (text_has_only(name, NAME_CHARACTERS) && is_library_name(name)
            && !(takes_first && found))
            found = name;
    }
    return found;
}

/* The library that was not found: the one after "not loaded", or else the last before the words. */
static const char *library_in(struct arena *arena, const char *line, const char *marker,
                              const char *words)
{
    size_t size = (size_t)(marker - line) + strlen(".dll") * (*words == '.');

    if (!text_starts(words, "cannot") && *words != '.')
        return library_among(arena, marker, true);
    return library_among(arena, text_slice(arena, line, size), false);
}

static const char *wheel_in(struct arena *arena, const char *line, const char *marker)
{
    const char *before = text_trim(arena, text_slice(arena, line, (size_t)(marker - line)));
    const char *start = strstr(before, ": ");

    return text_ends(before, ".whl") ? (start ? start + 2 : before) : NULL;
}

/* "PyTorch has CUDA Version=12.1 and torchvision has CUDA Version=11.8", or with "version 12.1" */
static void read_two_cudas(struct arena *arena, const char *marker, struct symptom *symptom)
{
    static const char words[] = "has cuda version";
    const char *first = strcasestr(marker, words),
               *second = first ? strcasestr(first + 1, words) : NULL,
               *name = word_after(arena, symptom->line, "pytorch and ", ALPHANUMERIC "_");

    symptom->name = name ? text_lower(arena, name) : NULL;
    symptom->have = version_after(first ? first : "", words);
    symptom->need = version_after(second ? second : "", words);
}

static void read_torch_details(struct arena *arena, const char *text, const char *marker,
                               const char *words, struct symptom *symptom)
{
    if (symptom->kind == SYMPTOM_DLL) {
        symptom->name = word_after(arena, marker, "while importing ", ALPHANUMERIC "_");
    } else if (symptom->kind == SYMPTOM_DLL_DEPENDENCY) {
        symptom->name = library_among(arena, symptom->line, false);
    } else if (symptom->kind == SYMPTOM_OPERATOR) {
        const char *name = word_after(arena, marker, words, ALPHANUMERIC "_");
        symptom->name = strstr(words, "custom") ? "torchvision"
                        : name && text_starts(marker + strlen(words) + strlen(name), "::") ? name
                                                                                           : NULL;
    } else if (symptom->kind == SYMPTOM_TORCH_CUDA) {
        read_two_cudas(arena, marker, symptom);
    } else if (symptom->kind == SYMPTOM_OTHER_TORCH) {
        const char *report = strcasestr(text, words);
        symptom->name = word_after(arena, report ? report : "", "pytorch ", NAME_CHARACTERS);
    } else if (symptom->kind == SYMPTOM_NVJITLINK) {
        const char *symbol = word_after(arena, marker, words, ALPHANUMERIC "_"),
                   *number = symbol ? strchr(symbol, '_') : NULL;
        symptom->need = dotted_parse(number ? text_replace(arena, number + 1, "_", ".") : NULL);
    }
}

static void read_details(struct arena *arena, const char *text, const char *marker,
                         const char *words, struct symptom *symptom)
{
    if (symptom->kind == SYMPTOM_LIBRARY) {
        symptom->name = library_in(arena, symptom->line, marker, words);
    } else if (symptom->kind == SYMPTOM_NO_KERNEL) {
        symptom->have = capability_in(text);
        symptom->need = version_after(text, "required cuda capability is");
    } else if (symptom->kind == SYMPTOM_WARNING) {
        read_warning(text, symptom);
    } else if (symptom->kind == SYMPTOM_CUDNN) {
        symptom->have = cudnn_after(marker, words);
        symptom->need = cudnn_after(marker, "compiled with");
    } else if (symptom->kind == SYMPTOM_DRIVER) {
        symptom->need = version_after(text, "libcudart.so.");
        symptom->need =
            symptom->need.count ? symptom->need : version_after(text, "runtime version =");
    } else if (symptom->kind == SYMPTOM_GLIBC
               || (symptom->kind == SYMPTOM_GLIBCXX && strstr(words, "glibcxx"))) {
        symptom->need = version_after(marker, words);
    } else if (symptom->kind == SYMPTOM_TAGS) {
        symptom->name = wheel_in(arena, symptom->line, marker);
    } else {
        read_torch_details(arena, text, marker, words, symptom);
    }
}

struct reading {
    struct arena *arena;
    const char *text; /* as one line, since terminals and mail break lines anywhere */
    struct strings lines;
    struct error_text found;
};

/* Those of a cell's alternatives that the text has. */
static struct strings present(const struct reading *reading, const char *cell)
{
    struct strings found = {0};

    EACH_PIECE(words, reading->arena, cell, "|")
        if (strcasestr(reading->text, words))
            PUSH(reading->arena, found, words);
    return found;
}

static const char *value_at(struct arena *arena, const char *at, const char *form)
{
    const char *start = PRINTED("%.40s", at);
    struct dotted version = dotted_prefix(start, NULL);

    if (text_equal(form, "{name}"))
        return word_after(arena, start, "", ALPHANUMERIC);
    if (text_equal(form, "{cuda}"))
        version = dotted_parse_cuda(dotted_text(arena, version));
    return dotted_text(arena, version);
}

/* Returns whether the text has them all. */
static bool read_values(const struct reading *reading, const char *cell, struct strings *values)
{
    const char *at = reading->text;

    EACH_PIECE(pattern, reading->arena, cell, "|") {
        const char *form = strchrnul(pattern, '{'), *value = NULL,
                   *words = text_slice(reading->arena, pattern, (size_t)(form - pattern));
        while (!value && (at = strcasestr(at, words)))
            value = value_at(reading->arena, at += strlen(words), form);
        if (!value)
            return false;
        PUSH(reading->arena, *values, value);
    }
    return true;
}

static bool has_one(const char *line, struct strings alternatives)
{
    EACH_STRING(words, alternatives)
        if (strstr(line, words))
            return true;
    return false;
}

/* Only libraries can differ from line to line; the other kinds read the whole text. */
static bool is_known(const struct error_text *found, const struct symptom *symptom)
{
    EACH(earlier, *found)
        if (text_equal(pairs_get(earlier->row, "error"), pairs_get(symptom->row, "error"))
            && (symptom->kind != SYMPTOM_LIBRARY || text_equal(earlier->name, symptom->name)))
            return true;
    return false;
}

static void read_line(struct reading *reading, struct strings markers, struct symptom blank)
{
    EACH_STRING(words, markers) {
        AUTO_ARENA struct arena scratch = {0};
        const char *at = strcasestr(blank.line, words);
        struct symptom symptom = blank;
        if (!at || reading->found.count == MAX_SYMPTOMS || is_known(&reading->found, &symptom))
            continue;
        read_details(&scratch, reading->text, at, words, &symptom);
        if (is_known(&reading->found, &symptom)
            || (!symptom.name
                && (symptom.kind == SYMPTOM_LIBRARY || symptom.kind == SYMPTOM_OPERATOR)))
            continue;
        symptom.name = text_copy(reading->arena, symptom.name);
        PUSH(reading->arena, reading->found, symptom);
    }
}

static const char *cell_of(struct pairs row, const char *column)
{
    return pairs_get(row, column) ? pairs_get(row, column) : "";
}

static void read_row(struct reading *reading, struct pairs row)
{
    struct strings markers = present(reading, cell_of(row, "words")),
                   beside = text_split(reading->arena, cell_of(row, "beside"), "|");
    struct symptom symptom = {.row = row};

    if (!markers.count
        || (pairs_get(row, "within") && !present(reading, cell_of(row, "within")).count)
        || !read_values(reading, cell_of(row, "values"), &symptom.values))
        return;
    for (enum symptom_kind kind = 0; kind < SYMPTOM_COUNT; kind++)
        if (text_equal(readers[kind], cell_of(row, "reader")))
            symptom.kind = kind;
    EACH_STRING(line, reading->lines) {
        symptom.line = line;
        symptom.line_number++;
        if (!beside.count || has_one(line, beside))
            read_line(reading, markers, symptom);
    }
}

static bool has_failure(const struct error_text *found)
{
    EACH(symptom, *found)
        if (symptom->kind != SYMPTOM_HARMLESS)
            return true;
    return false;
}

static int compare_lines(const void *left, const void *right)
{
    const struct symptom *one = left, *other = right;

    if (one->line_number != other->line_number)
        return COMPARE(one->line_number, other->line_number);
    return COMPARE(one->kind, other->kind);
}

static struct strings modules_in(struct arena *arena, const char *text)
{
    static const char folder[] = "-packages";
    struct strings modules = {0};

    for (const char *at = text; modules.count < MAX_MODULES && (at = strstr(at, folder));) {
        at += strlen(folder);
        size_t slashes = strspn(at, "/\\"), size = strspn(at + slashes, ALPHANUMERIC "_");
        if (slashes && size)
            strings_add(arena, &modules, text_slice(arena, at + slashes, size));
    }
    return modules;
}

struct error_text error_text_read(struct arena *arena, const char *text)
{
    struct reading reading = {arena, text_one_line(arena, text),
                              .found.modules = modules_in(arena, text)};

    EACH_PIECE(line, arena, text, "\r\n")
        PUSH(arena, reading.lines,
             text_trim(arena, text_slice(arena, line, strnlen(line, MAX_LINE))));
    EACH_ROW(row, REFERENCE_ERRORS)
        if (!pairs_get(*row, "yields"))
            read_row(&reading, *row);
    EACH_ROW(row, REFERENCE_ERRORS)
        if (pairs_get(*row, "yields") && !has_failure(&reading.found))
            read_row(&reading, *row);
    if (reading.found.count)
        qsort(reading.found.items, reading.found.count, sizeof(struct symptom), compare_lines);
    return reading.found;
}
