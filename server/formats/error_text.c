#include "formats/error_text.h"

enum { MAX_SYMPTOMS = 20, MAX_MODULES = 20, MAX_LINE = 2000 };

#define NAME_CHARACTERS ALPHANUMERIC "._+-"

/* Each marks a line, in any case. */
static const struct {
    const char *words;
    enum symptom_kind kind;
} markers[] = {
    {"library not loaded", SYMPTOM_LIBRARY},
    {"cannot open shared object file", SYMPTOM_LIBRARY},
    {"could not load dynamic library", SYMPTOM_LIBRARY},
    {"couldn't open cuda library", SYMPTOM_LIBRARY},
    {"error loading shared library", SYMPTOM_LIBRARY},
    {".dll not found", SYMPTOM_LIBRARY},
    {".dll was not found", SYMPTOM_LIBRARY},
    {".dll'. tensorflow requires", SYMPTOM_LIBRARY},
    {"no kernel image is available", SYMPTOM_NO_KERNEL},
    {"invalid device function", SYMPTOM_NO_KERNEL},
    {"no_binary_for_gpu", SYMPTOM_NO_KERNEL},
    {"hiperrornobinaryforgpu", SYMPTOM_NO_KERNEL},
    {"hiperrorinvaliddevicefunction", SYMPTOM_NO_KERNEL},
    {"which is of compute capability", SYMPTOM_NO_KERNEL},
    {"which is of cuda capability", SYMPTOM_NO_KERNEL},
    {"minimum required cuda capability", SYMPTOM_NO_KERNEL},
    {"is not compatible with the current pytorch", SYMPTOM_NO_KERNEL},
    {"loaded runtime cudnn library", SYMPTOM_CUDNN},
    {"cuda driver version is insufficient", SYMPTOM_DRIVER},
    {"driver on your system is too old", SYMPTOM_DRIVER},
    {"illegal instruction", SYMPTOM_INSTRUCTION},
    {"but these aren't available on your machine", SYMPTOM_INSTRUCTION},
    {"version `glibc_", SYMPTOM_GLIBC},
    {"version 'glibc_", SYMPTOM_GLIBC},
    {"undefined symbol: _zn3c10", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _znk3c10", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _zn2at", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _znk2at", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _zn5torch", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _znr5torch", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _znk5torch", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _zn6caffe2", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _ztin3c10", SYMPTOM_TORCH_ABI},
    {"undefined symbol: _ztvn5torch", SYMPTOM_TORCH_ABI},
    {"undefined symbol: aoti_torch_", SYMPTOM_TORCH_ABI},
    {"undefined symbol: torch_", SYMPTOM_TORCH_ABI},
    {"symbol not found: __zn3c10", SYMPTOM_TORCH_ABI},
    {"symbol not found: __zn2at", SYMPTOM_TORCH_ABI},
    {"[winerror 127]", SYMPTOM_TORCH_ABI},
    {"has inconsistent version", SYMPTOM_RENAMED},
    {"wheel version does not match filename", SYMPTOM_RENAMED},
    {"does not match the version in its filename", SYMPTOM_RENAMED},
    {"was compiled with an unsupported toolchain", SYMPTOM_PTX},
    {"unsupported_ptx_version", SYMPTOM_PTX},
    {"errorunsupportedptxversion", SYMPTOM_PTX},
    {"version `glibcxx_", SYMPTOM_GLIBCXX},
    {"version 'glibcxx_", SYMPTOM_GLIBCXX},
    {"version `cxxabi_", SYMPTOM_GLIBCXX},
    {"version 'cxxabi_", SYMPTOM_GLIBCXX},
    {"symbol: __nvjitlink", SYMPTOM_NVJITLINK},
    {"symbol __nvjitlink", SYMPTOM_NVJITLINK},
    {"dll load failed", SYMPTOM_DLL},
    {"[winerror 126]", SYMPTOM_DLL_DEPENDENCY},
    {"runtimeerror: operator ", SYMPTOM_OPERATOR},
    {"no such operator ", SYMPTOM_OPERATOR},
    {"couldn't load custom c++ ops", SYMPTOM_OPERATOR},
    {"were compiled with different cuda", SYMPTOM_TORCH_CUDA},
    {"xformers was built for", SYMPTOM_OTHER_TORCH},
    {"torch not compiled with cuda enabled", SYMPTOM_CPU_TORCH},
    {"is not a supported wheel on this platform", SYMPTOM_TAGS},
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
        symptom->name = library_in(arena, symptom->line, marker, words);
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

static void read_line(struct arena *arena, const char *text, const char *line,
                      struct error_text *found)
{
    EACH_OF(marker, markers) {
        AUTO_ARENA struct arena scratch = {0};
        const char *at = strcasestr(line, marker->words);
        struct symptom symptom = {.kind = marker->kind, .line = line};
        bool known = false;
        /* HIP has CUDA's words for it. */
        if (at && symptom.kind == SYMPTOM_NO_KERNEL
            && (strstr(line, "HIP") || strstr(line, "hipError")))
            symptom.kind = SYMPTOM_NO_HIP_KERNEL;
        /* Only libraries can differ from line to line; the other kinds read the whole text. */
        EACH(earlier, *found)
            known |= earlier->kind == symptom.kind && symptom.kind != SYMPTOM_LIBRARY;
        if (!at || known || found->count == MAX_SYMPTOMS)
            continue;
        read_details(&scratch, text, at, marker->words, &symptom);
        EACH(earlier, *found)
            known |= earlier->kind == symptom.kind && text_equal(earlier->name, symptom.name);
        symptom.name = text_copy(arena, symptom.name);
        if (!known
            && (symptom.name
                || (symptom.kind != SYMPTOM_LIBRARY && symptom.kind != SYMPTOM_OPERATOR)))
            PUSH(arena, *found, symptom);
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

    EACH_PIECE(line, arena, text, "\r\n")
        read_line(arena, text, text_trim(arena, text_slice(arena, line, strnlen(line, MAX_LINE))),
                  &found);
    return found;
}
