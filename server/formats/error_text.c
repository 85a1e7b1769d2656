#include "formats/error_text.h"

enum { MAX_CLUES = 20, MAX_MODULES = 20, MAX_LINE = 2000 };

#define NAME_CHARACTERS ALPHANUMERIC "._+-"

/* Each marks a line, in any case. */
static const struct {
    const char *words;
    enum clue_kind kind;
} markers[] = {
    {"library not loaded", CLUE_LIBRARY},
    {"cannot open shared object file", CLUE_LIBRARY},
    {"could not load dynamic library", CLUE_LIBRARY},
    {"couldn't open cuda library", CLUE_LIBRARY},
    {"error loading shared library", CLUE_LIBRARY},
    {".dll not found", CLUE_LIBRARY},
    {".dll was not found", CLUE_LIBRARY},
    {".dll'. tensorflow requires", CLUE_LIBRARY},
    {"no kernel image is available", CLUE_NO_KERNEL},
    {"invalid device function", CLUE_NO_KERNEL},
    {"no_binary_for_gpu", CLUE_NO_KERNEL},
    {"hiperrornobinaryforgpu", CLUE_NO_KERNEL},
    {"hiperrorinvaliddevicefunction", CLUE_NO_KERNEL},
    {"which is of compute capability", CLUE_NO_KERNEL},
    {"which is of cuda capability", CLUE_NO_KERNEL},
    {"minimum required cuda capability", CLUE_NO_KERNEL},
    {"is not compatible with the current pytorch", CLUE_NO_KERNEL},
    {"loaded runtime cudnn library", CLUE_CUDNN},
    {"cuda driver version is insufficient", CLUE_DRIVER},
    {"driver on your system is too old", CLUE_DRIVER},
    {"illegal instruction", CLUE_INSTRUCTION},
    {"but these aren't available on your machine", CLUE_INSTRUCTION},
    {"version `glibc_", CLUE_GLIBC},
    {"version 'glibc_", CLUE_GLIBC},
    {"undefined symbol: _zn3c10", CLUE_TORCH_ABI},
    {"undefined symbol: _znk3c10", CLUE_TORCH_ABI},
    {"undefined symbol: _zn2at", CLUE_TORCH_ABI},
    {"undefined symbol: _znk2at", CLUE_TORCH_ABI},
    {"undefined symbol: _zn5torch", CLUE_TORCH_ABI},
    {"undefined symbol: _znr5torch", CLUE_TORCH_ABI},
    {"undefined symbol: _znk5torch", CLUE_TORCH_ABI},
    {"undefined symbol: _zn6caffe2", CLUE_TORCH_ABI},
    {"undefined symbol: _ztin3c10", CLUE_TORCH_ABI},
    {"undefined symbol: _ztvn5torch", CLUE_TORCH_ABI},
    {"undefined symbol: aoti_torch_", CLUE_TORCH_ABI},
    {"undefined symbol: torch_", CLUE_TORCH_ABI},
    {"symbol not found: __zn3c10", CLUE_TORCH_ABI},
    {"symbol not found: __zn2at", CLUE_TORCH_ABI},
    {"[winerror 127]", CLUE_TORCH_ABI},
    {"has inconsistent version", CLUE_RENAMED},
    {"wheel version does not match filename", CLUE_RENAMED},
    {"does not match the version in its filename", CLUE_RENAMED},
    {"was compiled with an unsupported toolchain", CLUE_PTX},
    {"unsupported_ptx_version", CLUE_PTX},
    {"errorunsupportedptxversion", CLUE_PTX},
    {"version `glibcxx_", CLUE_GLIBCXX},
    {"version 'glibcxx_", CLUE_GLIBCXX},
    {"version `cxxabi_", CLUE_GLIBCXX},
    {"version 'cxxabi_", CLUE_GLIBCXX},
    {"symbol: __nvjitlink", CLUE_NVJITLINK},
    {"symbol __nvjitlink", CLUE_NVJITLINK},
    {"dll load failed", CLUE_DLL},
    {"[winerror 126]", CLUE_DLL_NEED},
    {"runtimeerror: operator ", CLUE_OPERATOR},
    {"no such operator ", CLUE_OPERATOR},
    {"couldn't load custom c++ ops", CLUE_OPERATOR},
    {"were compiled with different cuda", CLUE_TORCH_CUDA},
    {"xformers was built for", CLUE_OTHER_TORCH},
    {"torch not compiled with cuda enabled", CLUE_CPU_TORCH},
    {"is not a supported wheel on this platform", CLUE_TAGS},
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

/* The library that was not found: the one after "not loaded", or else the last before the words. */
static const char *library_in(struct arena *arena, const char *line, const char *marker,
                              const char *words)
{
    bool follows = !text_starts(words, "cannot") && *words != '.';
    const char *part =
        follows
            ? marker
            : text_slice(arena, line, (size_t)(marker - line) + strlen(".dll") * (*words == '.'));
    struct strings pieces = text_split(arena, part, " \t:;,'\"`()[]/\\");
    const char *found = NULL;

    EACH_STRING(piece, pieces) {
        const char *name = text_slice(arena, piece, strlen(piece) - text_ends(piece, "."));
        if (text_has_only(name, NAME_CHARACTERS) && is_library_name(name) && !(follows && found))
            found = name;
    }
    return found;
}

static const char *wheel_in(struct arena *arena, const char *line, const char *marker)
{
    const char *before = text_trim(arena, text_slice(arena, line, (size_t)(marker - line)));
    const char *start = strstr(before, ": ");

    return text_ends(before, ".whl") ? (start ? start + 2 : before) : NULL;
}

/* "PyTorch has CUDA Version=12.1 and torchvision has CUDA Version=11.8", or with "version 12.1" */
static void read_two_cudas(struct arena *arena, const char *marker, struct clue *clue)
{
    static const char words[] = "has cuda version";
    const char *first = strcasestr(marker, words),
               *second = first ? strcasestr(first + 1, words) : NULL,
               *name = word_after(arena, clue->line, "pytorch and ", ALPHANUMERIC "_");

    clue->name = name ? text_lower(arena, name) : NULL;
    clue->have = version_after(first ? first : "", words);
    clue->need = version_after(second ? second : "", words);
}

static void read_torch_details(struct arena *arena, const char *text, const char *marker,
                               const char *words, struct clue *clue)
{
    if (clue->kind == CLUE_DLL) {
        clue->name = word_after(arena, marker, "while importing ", ALPHANUMERIC "_");
    } else if (clue->kind == CLUE_DLL_NEED) {
        clue->name = library_in(arena, clue->line, marker, words);
    } else if (clue->kind == CLUE_OPERATOR) {
        const char *name = word_after(arena, marker, words, ALPHANUMERIC "_");
        clue->name = strstr(words, "custom") ? "torchvision"
                     : name && text_starts(marker + strlen(words) + strlen(name), "::") ? name
                                                                                        : NULL;
    } else if (clue->kind == CLUE_TORCH_CUDA) {
        read_two_cudas(arena, marker, clue);
    } else if (clue->kind == CLUE_OTHER_TORCH) {
        const char *report = strcasestr(text, words);
        clue->name = word_after(arena, report ? report : "", "pytorch ", NAME_CHARACTERS);
    } else if (clue->kind == CLUE_NVJITLINK) {
        const char *symbol = word_after(arena, marker, words, ALPHANUMERIC "_"),
                   *number = symbol ? strchr(symbol, '_') : NULL;
        clue->need = dotted_parse(number ? text_replace(arena, number + 1, "_", ".") : NULL);
    }
}

static void read_details(struct arena *arena, const char *text, const char *marker,
                         const char *words, struct clue *clue)
{
    if (clue->kind == CLUE_LIBRARY) {
        clue->name = library_in(arena, clue->line, marker, words);
    } else if (clue->kind == CLUE_NO_KERNEL) {
        clue->have = capability_in(text);
        clue->need = version_after(text, "required cuda capability is");
    } else if (clue->kind == CLUE_CUDNN) {
        clue->have = cudnn_after(marker, words);
        clue->need = cudnn_after(marker, "compiled with");
    } else if (clue->kind == CLUE_DRIVER) {
        clue->need = version_after(text, "libcudart.so.");
        clue->need = clue->need.count ? clue->need : version_after(text, "runtime version =");
    } else if (clue->kind == CLUE_GLIBC
               || (clue->kind == CLUE_GLIBCXX && strstr(words, "glibcxx"))) {
        clue->need = version_after(marker, words);
    } else if (clue->kind == CLUE_TAGS) {
        clue->name = wheel_in(arena, clue->line, marker);
    } else {
        read_torch_details(arena, text, marker, words, clue);
    }
}

static void read_line(struct arena *arena, const char *text, const char *line,
                      struct error_text *found)
{
    EACH_OF(marker, markers) {
        AUTO_ARENA struct arena scratch = {0};
        const char *at = strcasestr(line, marker->words);
        struct clue clue = {.kind = marker->kind, .line = line};
        bool known = false;
        /* HIP has CUDA's words for it. */
        if (at && clue.kind == CLUE_NO_KERNEL && (strstr(line, "HIP") || strstr(line, "hipError")))
            clue.kind = CLUE_NO_HIP_KERNEL;
        /* Only libraries can differ from line to line; the other kinds read the whole text. */
        EACH(earlier, *found)
            known |= earlier->kind == clue.kind && clue.kind != CLUE_LIBRARY;
        if (!at || known || found->count == MAX_CLUES)
            continue;
        read_details(&scratch, text, at, marker->words, &clue);
        EACH(earlier, *found)
            known |= earlier->kind == clue.kind && text_equal(earlier->name, clue.name);
        clue.name = text_copy(arena, clue.name);
        if (!known && (clue.name || (clue.kind != CLUE_LIBRARY && clue.kind != CLUE_OPERATOR)))
            PUSH(arena, *found, clue);
    }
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
    struct error_text found = {.modules = modules_in(arena, text)};
    struct strings lines = text_split(arena, text, "\r\n");

    EACH_STRING(line, lines)
        read_line(arena, text, text_trim(arena, text_slice(arena, line, strnlen(line, MAX_LINE))),
                  &found);
    return found;
}
