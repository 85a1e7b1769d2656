#include "compat/selector_table.h"

#include <ctype.h>

/* Each of these gives the canonical spelling of a lower-case value, or NULL. */

static const char *spell_cuda(struct arena *arena, const char *text)
{
    return dotted_text(arena, dotted_parse_cuda(text));
}

static const char *spell_toolkit(struct arena *arena, const char *text)
{
    return text_equal(text, "none") ? "none" : spell_cuda(arena, text);
}

static const char *spell_driver(struct arena *arena, const char *text)
{
    enum { OLDEST_BRANCH = 100 }; /* anything lower is a CUDA version, given by mistake */

    return dotted_parse(text).part[0] >= OLDEST_BRANCH ? text_copy(arena, text) : NULL;
}

static const char *spell_python(struct arena *arena, const char *text)
{
    struct python python;

    if (!python_parse(text, &python) || python.version.count < 2 || python.version.part[0] < 2
        || python.version.part[0] > 3
        || !text_is_one_of(python.implementation, "cp py pp ip jy graalpy"))
        return NULL;
    return text_format(arena, "%s%s%s",
                       text_is_one_of(python.implementation, "cp py") ? "" : python.implementation,
                       dotted_text(arena, python.version),
                       strchr(python.abi_flags, 't') ? "t" : "");
}

static const char *spell_abi(struct arena *arena, const char *text)
{
    bool is_tag = isalpha((unsigned char)*text) && text_has_only(text, ALPHANUMERIC "_");

    return text_is_one_of(text, "abi3 abi3t none") || (is_tag && spell_python(arena, text)) ? text
                                                                                            : NULL;
}

static const char *spell_platform(struct arena *arena, const char *text)
{
    enum system system = platform_system_named(text);
    const char *tag = text_replace(arena, text_replace(arena, text, "-", "_"), ".", "_");

    if (system != SYSTEM_OTHER)
        return platform_system_name(system);
    return platform_parse(tag).arches != ARCH_OTHER ? tag : NULL;
}

static const char *spell_arch(struct arena *arena, const char *text)
{
    unsigned arches = platform_arches_named(text);

    if (__builtin_popcount(arches) == 1)
        return platform_arch_names(arena, arches);
    return arches ? text : NULL;
}

static const char *spell_fit(struct arena *arena, const char *text)
{
    return verdict_named(text) != VERDICT_NO ? text_copy(arena, text) : NULL;
}

static const char *spell_unstable(struct arena *arena, const char *text)
{
    return text_equal(text, "allow") ? text_copy(arena, text) : NULL;
}

static const char *spell_stage(struct arena *arena, const char *text)
{
    enum { MAX_SIZE = 64 };

    return isalnum((unsigned char)*text) && text_has_only(text, LOWER_CASE DIGITS "._-")
                   && strlen(text) <= MAX_SIZE
               ? text_copy(arena, text)
               : NULL;
}

/* A query string turns the plus into a space. */
static const char *spell_torch(struct arena *arena, const char *text)
{
    struct torch torch;

    return torch_parse(arena, text_replace(arena, text, " ", "+"), &torch)
                   && torch.release.count >= 2 && !torch.and_later
               ? version_text(arena, &torch.version)
               : NULL;
}

static const char *spell_targets(struct arena *arena, const char *text)
{
    struct targets targets = {0};

    return targets_parse(arena, text, &targets, ERROR_IGNORED) ? targets_text(arena, targets)
                                                               : NULL;
}

const char *const fact_group_consults[FIT_GROUP_COUNT] = {
    [GROUP_CUDA] = "torch",
    [GROUP_CUDNN] = "",
    [GROUP_GPU] = ("cuda rocm cudnn " TORCH_ABI_LABEL),
    [GROUP_PYTHON] = "",
    [GROUP_PLATFORM] = "",
    [GROUP_REST] = ""};

static const struct selector_kind kinds[] = {
    {CUDA_KEY, GROUP_CUDA, judge_cuda, "built for that CUDA", .condition = CONDITION_FACT,
     .names_gpu = true},
    {"toolkit", GROUP_CUDA, judge_cuda, "that run with that toolkit installed, or with \"none\"",
     spell_toolkit, .names_gpu = true},
    {ROCM_KEY, GROUP_CUDA, judge_rocm, "that run with that ROCm installed",
     .condition = CONDITION_FACT, .names_gpu = true},
    {"cudnn", GROUP_CUDNN, judge_cudnn, "for that cuDNN", .condition = CONDITION_FACT,
     .names_gpu = true},
    {"cc", GROUP_GPU, judge_gpu, "that run on each of these compute capabilities",
     .condition = CONDITION_MACHINE},
    {"gfx", GROUP_GPU, judge_gpu, "that run on each of these AMD processors",
     .condition = CONDITION_MACHINE},
    {"gpu", GROUP_GPU, judge_gpu, "that run on each of these GPUs, by name, or with \"none\"",
     .condition = CONDITION_MACHINE},
    {"driver", GROUP_GPU, judge_gpu, "for which that driver is new enough", spell_driver,
     .names_gpu = true},
    {"driver_cuda", GROUP_GPU, judge_gpu, "that a driver runs which accepts that CUDA", spell_cuda,
     .names_gpu = true},
    {"torch", GROUP_GPU, judge_torch, "that are that torch, or work with it", spell_torch,
     .condition = CONDITION_MACHINE},
    {"torch_cc", GROUP_GPU, NULL, "for a torch that has code for these compute capabilities",
     .spell = spell_targets},
    {"accelerator", GROUP_CUDA, judge_accelerator, .help = "for cuda, rocm, xpu or none"},
    {"python", GROUP_PYTHON, judge_python, "that install on that Python", spell_python,
     .condition = CONDITION_MACHINE},
    {"abi", GROUP_PYTHON, judge_python, "that load with that ABI", .spell = spell_abi},
    {"platform", GROUP_PLATFORM, judge_platform, "for linux, macos, windows or a platform tag",
     spell_platform, .condition = CONDITION_MACHINE},
    {"arch", GROUP_PLATFORM, judge_platform, "for an architecture such as x86_64",
     .spell = spell_arch},
    {"glibc", GROUP_PLATFORM, judge_glibc, .help = "that need no newer glibc"},
    {"glibcxx", GROUP_PLATFORM, judge_glibcxx,
     .help = "that need no newer libstdc++, by its GLIBCXX version"},
    {"macos", GROUP_PLATFORM, judge_macos, .help = "that need no newer macOS"},
    {"simd", GROUP_REST, judge_simd,
     .help = "that need no more than sse2, sse4, avx, fma, avx2 or avx512"},
    {LABEL_PREFIX, GROUP_REST, judge_labels, "with that label", .condition = CONDITION_FACT},
    {"view", GROUP_ALL, NULL, .help = "that the view of that name lists"},
    {"stage", GROUP_ALL, NULL, "that wait in that stage too", .spell = spell_stage},
    {"fit", GROUP_ALL, judge_least, "with at least that verdict", .spell = spell_fit},
    {"unstable", GROUP_ALL, NULL, "that are unstable too, with \"allow\"", .spell = spell_unstable},
};

_Static_assert(COUNT_OF(kinds) <= 64, "fit_judge has a bit for each");
const struct selector_table selector_table = {kinds, COUNT_OF(kinds)};

const struct selector_kind *selector_kind_of(const char *key)
{
    key = text_starts(key, LABEL_PREFIX) ? LABEL_PREFIX : key;
    EACH_OF(kind, kinds)
        if (*kind->key == *key && text_equal(kind->key, key))
            return kind;
    return NULL;
}

const char *selector_keys(struct arena *arena, bool conditions)
{
    struct strings keys = {0};

    EACH_OF(kind, kinds)
        if (kind->condition || !conditions)
            PUSH(arena, keys,
                 text_equal(kind->key, LABEL_PREFIX) ? LABEL_PREFIX "NAME" : kind->key);
    return strings_join(arena, keys, ", ");
}
