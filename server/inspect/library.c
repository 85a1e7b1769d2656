#include "inspect/library.h"

#include <fnmatch.h>

#include "base/text.h"

/* How the number in a library's name follows the release. */
enum numbering {
    NUMBER_OWN,     /* not at all */
    NUMBER_RUNTIME, /* exactly up to 10.2; from 11, by the major */
    NUMBER_BLAS,    /* exactly up to 10.0; then by the major */
    NUMBER_MATH,    /* exactly up to 10.0; then not at all */
    NUMBER_CUDNN,
    NUMBER_HIP, /* by ROCm's major */
};

static const struct family {
    const char *stems; /* patterns */
    enum accelerator accelerator;
    enum library_group group;
    enum numbering numbering;
} families[] = {
    {"cudart nvrtc", ACCELERATOR_CUDA, LIBRARY_CUDA, NUMBER_RUNTIME},
    {"cublas cublaslt nvblas nvjitlink", ACCELERATOR_CUDA, LIBRARY_CUDA, NUMBER_BLAS},
    {"cufft cufftw curand cusolver cusolvermg cusparse", ACCELERATOR_CUDA, LIBRARY_CUDA,
     NUMBER_MATH},
    {"cudnn cudnn_ops* cudnn_cnn* cudnn_adv* cudnn_graph cudnn_heuristic cudnn_engines_*",
     ACCELERATOR_CUDA, LIBRARY_CUDA, NUMBER_CUDNN},
    {"cufile cufile_rdma cupti nvjitlink_* nppc nppi* npps nvfatbin nvgraph nvjpeg nvperf_* "
     "nvrtc-builtins "
     "nvtoolsext nvvm",
     ACCELERATOR_CUDA, LIBRARY_CUDA, NUMBER_OWN},
    {"cuda nvcuda nvcuvid nvml nvidia-* nvapi* nvencodeapi* nvoptix", ACCELERATOR_CUDA,
     LIBRARY_DRIVER, NUMBER_OWN},
    {"nccl cudss cusparselt cutensor cutensormg nvinfer nvinfer_* nvshmem nvshmem_host",
     ACCELERATOR_CUDA, LIBRARY_OTHER, NUMBER_OWN},
    {"amdhip64", ACCELERATOR_ROCM, LIBRARY_OTHER, NUMBER_HIP},
    {"amdhip hip_hcc hipblas hipblaslt hipfft hiprand hiprtc hipsolver hipsparse "
     "hipsparselt hiptensor hipfftw amd_comgr rocm_smi64 rocprofiler* roctracer64 roctx64 "
     "hsa-runtime64 migraphx migraphx_c miopen rccl rocblas rocfft rocrand rocsolver rocsparse",
     ACCELERATOR_ROCM, LIBRARY_OTHER, NUMBER_OWN},
};

/* Those that the manylinux policies allow, and the interpreter. */
static const char linux_system[] =
    "anl atomic c c.musl-* crypt dl expat gcc_s gl glib-2.0 gobject-2.0 gthread-2.0 ice ld ld64 "
    "ld-linux* ld-musl-* m mvec nsl pthread python[23]* resolv rt sm stdc++ util x11 xext xrender "
    "z";

static const char windows_system[] =
    "api-ms-* ext-ms-* advapi32 avrt bcrypt bcryptprimitives cfgmgr32 comctl32 comdlg32 "
    "concrt[0-9]* crypt32 d2d1 d3d[0-9]* dbghelp dnsapi dwmapi dwrite dxgi gdi32 gdiplus glu32 "
    "imagehlp imm32 iphlpapi kernel32 mf mfplat mfreadwrite mpr mscoree msvcp[0-9]* msvcr[0-9]* "
    "msvcrt mswsock ncrypt netapi32 normaliz ntdll ole32 oleaut32 opengl32 pdh powrprof psapi "
    "python[23]* rpcrt4 secur32 setupapi shell32 shlwapi ucrtbase user32 userenv uxtheme "
    "vcomp[0-9]* vcruntime[0-9]* version winhttp wininet winmm wintrust wldap32 ws2_32 wsock32 "
    "wtsapi32";

struct parts {
    char *stem;
    struct dotted number;
    const char *system_stems; /* NULL if the name has the form of no shared library */
};

static bool matches_any(const char *stem, const char *patterns)
{
    char pattern[32];

    while (*patterns) {
        size_t size = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, size) = '\0';
        if (fnmatch(pattern, stem, 0) == 0)
            return true;
        patterns += size + strspn(patterns + size, " ");
    }
    return false;
}

/* Tools that copy libraries into a wheel add a hash to their names, perhaps more than once. */
static void cut_repair_hashes(char *stem)
{
    enum { SHORTEST_HASH = 8 };

    for (char *end = strchr(stem, '\0'), *at = end;
         at > stem && strchr(DIGITS "abcdef-.", *--at);) {
        if (*at != '-' && *at != '.')
            continue;
        if (end - at <= SHORTEST_HASH)
            break;
        *(end = at) = '\0';
    }
}

/* NAME.dll, or NAME64_NUMBER[_0].dll, where 101 is 10.1 */
static struct parts split_dll(struct arena *arena, char *name)
{
    struct parts parts = {.stem = name, .system_stems = windows_system};

    *strrchr(name, '.') = '\0';
    cut_repair_hashes(name);
    char *width = strstr(name, "64_");
    if (width) {
        parts.number = dotted_parse_cuda(text_slice(arena, width + 3, strspn(width + 3, DIGITS)));
        *(text_starts(name, "amdhip") ? width + 2 : width) = '\0';
    }
    return parts;
}

/* libNAME[.NUMBER].dylib */
static struct parts split_dylib(char *name)
{
    char *dot = strchr(name, '.');
    struct parts parts = {name, dotted_prefix(dot + 1, NULL), ""};

    *dot = '\0';
    return parts;
}

/* libNAME.so[.NUMBER] */
static struct parts split_so(char *name, char *suffix)
{
    struct parts parts = {name, dotted_parse(text_after(suffix, ".so.")), linux_system};

    *suffix = '\0';
    cut_repair_hashes(name);
    return parts;
}

static struct parts split_name(struct arena *arena, const char *path)
{
    char *name = text_lower(arena, text_base_name(path));
    char *bare = text_starts(name, "lib") ? name + 3 : name;
    char *so = text_ends(bare, ".so") ? strrchr(bare, '.') : strstr(bare, ".so.");

    if (text_ends(name, ".dll"))
        return split_dll(arena, name);
    if (text_equal(text_base_name(path), "CUDA")) /* the driver's framework on macOS */
        return (struct parts){.stem = name, .system_stems = ""};
    /* Without "lib" it is a Python module, such as CuPy's cudnn.so, or else the loader. */
    if (bare == name && !text_starts(name, "ld"))
        return (struct parts){.stem = name};
    if (text_ends(bare, ".dylib"))
        return split_dylib(bare);
    return so ? split_so(bare, so) : (struct parts){.stem = name};
}

static struct dotted cuda_of(enum numbering numbering, struct dotted number)
{
    bool in_step =
        number.part[0] < 10 || (number.part[0] == 10 && number.count > 1 && !number.part[1]);

    /* A third part makes it the name of the very file, not one that later releases keep. */
    if (numbering == NUMBER_RUNTIME)
        return dotted_cut(number, number.part[0] <= 10 || number.count > 2 ? 2 : 1);
    if (numbering == NUMBER_BLAS)
        return dotted_cut(number, in_step ? 2 : 1);
    return dotted_cut(number, numbering == NUMBER_MATH && in_step ? 2 : 0);
}

struct library library_named(struct arena *arena, const char *name, struct dotted current)
{
    struct parts parts = split_name(arena, name);
    struct library library = {.stem = parts.stem};

    if (parts.number.count && dotted_is(current, parts.number) == ANSWER_YES)
        parts.number = current;
    EACH_OF(family, families) {
        if (!parts.system_stems || !matches_any(parts.stem, family->stems))
            continue;
        library.group = family->group;
        library.accelerator = family->accelerator;
        library.cuda = cuda_of(family->numbering, parts.number);
        library.cudnn = dotted_cut(parts.number, family->numbering == NUMBER_CUDNN ? 2 : 0);
        library.rocm = dotted_cut(parts.number, family->numbering == NUMBER_HIP);
        return library;
    }
    if (text_starts(name, "/usr/lib/") || text_starts(name, "/System/")
        || (parts.system_stems && matches_any(parts.stem, parts.system_stems)))
        library.group = LIBRARY_SYSTEM;
    return library;
}

bool library_is_torchs(const char *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct parts parts = split_name(&scratch, name);

    return parts.system_stems
           && matches_any(parts.stem, "c10 c10_cuda c10_hip c10_xpu torch torch_cpu torch_cuda "
                                      "torch_cuda_c* torch_hip torch_python torch_xpu");
}

bool library_is_intels(const char *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct parts parts = split_name(&scratch, name);

    return parts.system_stems
           && matches_any(parts.stem, "sycl sycl[0-9]* sycl-preview ze_loader c10_xpu torch_xpu");
}
