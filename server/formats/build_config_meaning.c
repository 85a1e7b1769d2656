/* What parsed settings say about a build, and how to repeat it. */
#include "base/buffer.h"
#include "formats/build_config.h"
#include "pkg/fact_input.h"
#include "pkg/target.h"

static bool is_switched(struct arena *arena, struct pairs settings, const char *name,
                        const char *answers)
{
    const char *value = pairs_get(settings, name);

    return value && text_is_one_of(text_lower(arena, value), answers);
}

static bool has_config(struct pairs settings, const char *names)
{
    EACH(setting, settings)
        if (text_equal(setting->key, "config") && text_is_one_of(setting->value, names))
            return true;
    return false;
}

/* NULL if the settings do not say. */
static const char *accelerator_of(struct arena *arena, struct pairs settings)
{
    static const char yes[] = "1 y yes true";

    if (has_config(settings, "cuda cuda_clang cuda_nvcc cuda_wheel win-cuda")
        || is_switched(arena, settings, "TF_NEED_CUDA", yes))
        return "cuda";
    if (has_config(settings, "rocm") || is_switched(arena, settings, "TF_NEED_ROCM", yes))
        return "rocm";
    return is_switched(arena, settings, "TF_NEED_CUDA", "0 n no false") ? "none" : NULL;
}

static const char *simd_of_processor(const char *name)
{
    static const char *const levels[][2] = {
        {"sse2", "x86-64 k8"},
        {"sse4", "x86-64-v2 nehalem corei7 westmere"},
        {"avx", "sandybridge ivybridge corei7-avx core-avx-i"},
        {"fma", "bdver2 bdver3"},
        {"avx2", "x86-64-v3 haswell core-avx2 broadwell skylake znver1 znver2 znver3"},
        {"avx512", "x86-64-v4 skylake-avx512 cascadelake icelake-server sapphirerapids znver4"}};

    EACH_OF(level, levels)
        if (text_is_one_of(name, (*level)[1]))
            return (*level)[0];
    return NULL;
}

/* The highest level that the flags ask for. -march=native may need more than any, so is unknown. */
static const char *simd_of(struct arena *arena, struct pairs settings)
{
    const char *highest = NULL;

    EACH(setting, settings) {
        const char *flag = text_lower(arena, setting->value), *level;
        const char *processor = text_after(flag, "-march=");
        if (!text_equal(setting->key, "copt"))
            continue;
        if (processor)
            level = simd_of_processor(processor);
        else
            level = text_after(flag, text_starts(flag, "-m") ? "-m" : "/arch:");
        if (processor && !level)
            return NULL;
        if (level && fact_simd_rank(level) > (highest ? fact_simd_rank(highest) : -1))
            highest = level;
    }
    return highest;
}

/* TensorFlow compiles compute_75 to SASS as well as PTX. */
static const char *capabilities_of(struct arena *arena, const char *list)
{
    struct targets named = {0}, built = {0};

    if (!targets_parse(arena, list, &named, ERROR_IGNORED))
        return list;
    EACH(target, named) {
        targets_add(arena, &built, *target);
        targets_add(arena, &built, (struct target){false, target->capability, target->suffix});
    }
    return targets_text(arena, built);
}

struct pairs build_config_declaration(struct arena *arena, struct pairs settings)
{
    static const char *const variables[][2] = {
        {"cuda", "CUDA_VERSION"}, {"cudnn", "CUDNN_VERSION"}, {"cc", "CUDA_COMPUTE_CAPABILITIES"}};
    const char *accelerator = accelerator_of(arena, settings), *simd = simd_of(arena, settings);
    struct pairs fields = {0};

    if (accelerator)
        pairs_add(arena, &fields, "accelerator", accelerator);
    EACH_OF(variable, variables) {
        const char *key = (*variable)[0];
        const char *value = pairs_get(settings, text_format(arena, "HERMETIC_%s", (*variable)[1]));
        if (!value)
            value = pairs_get(settings, text_format(arena, "TF_%s", (*variable)[1]));
        if (value && (!accelerator || text_equal(accelerator, "cuda")))
            pairs_add(arena, &fields, key,
                      text_equal(key, "cc") ? capabilities_of(arena, value) : value);
    }
    if (simd)
        pairs_add(arena, &fields, "simd", simd);
    return fields;
}

/* torch takes the names of generations too. Later ones mean other targets in each release. */
static const char *torch_targets(const char *word)
{
    static const struct pair names[] = {{"maxwell", "5.0,5.2+ptx"}, {"pascal", "6.0,6.1+ptx"},
                                        {"volta", "7.0+ptx"},       {"turing", "7.5+ptx"},
                                        {"ampere", "8.0,8.6+ptx"},  {"ada", "8.9+ptx"},
                                        {"hopper", "9.0+ptx"}};

    EACH_OF(name, names)
        if (text_equal(name->key, word))
            return name->value;
    return word;
}

/* CMake's 90 is both 90-real and 90-virtual. */
static const char *cmake_targets(struct arena *arena, const char *word)
{
    const char *number = text_slice(arena, word, strcspn(word, "-"));

    if (text_ends(word, "-real"))
        return number;
    if (text_ends(word, "-virtual"))
        return text_format(arena, "compute_%s", number);
    return text_format(arena, "%s+ptx", word);
}

/* NULL if it is not set, or leaves the choice to the builder's GPU or compiler. */
static const char *listed_targets(struct arena *arena, struct pairs settings, const char *name)
{
    const char *list = pairs_get(settings, name);
    struct strings words = text_split(arena, text_lower(arena, list ? list : ""), ",");

    EACH(word, words) {
        if (text_is_one_of(*word, "native auto all all-major common off"))
            return NULL;
        *word = text_equal(name, "CUDAARCHS") ? cmake_targets(arena, *word) : torch_targets(*word);
    }
    return words.count ? strings_join(arena, words, ",") : NULL;
}

struct pairs build_config_facts(struct arena *arena, struct pairs settings)
{
    static const char *const lists[][3] = {{"TORCH_CUDA_ARCH_LIST", "cc", "cuda"},
                                           {"CUDAARCHS", "cc", "cuda"},
                                           {"PYTORCH_ROCM_ARCH", "gfx", "rocm"}};
    struct pairs fields = build_config_declaration(arena, settings);
    const char *accelerator = pairs_get(fields, "accelerator");

    EACH_OF(list, lists) {
        const char *targets = listed_targets(arena, settings, (*list)[0]), *key = (*list)[1];
        if (targets && !pairs_get(fields, key)
            && (!accelerator || text_equal(accelerator, (*list)[2])))
            pairs_add(arena, &fields, key, targets);
    }
    return fields;
}

static const char *export_line(struct arena *arena, struct pair setting)
{
    if (text_is_one_of(setting.key, BUILD_CONFIG_TARGET_LISTS))
        setting.value = text_replace(arena, setting.value, ",", ";");
    return text_format(arena, "export %s=%s", setting.key, text_shell_word(arena, setting.value));
}

static struct strings tensorflow_commands(struct arena *arena, struct pairs settings)
{
    struct buffer bazel = {.arena = arena};
    struct strings lines = {0}, flags = {0};
    bool hermetic = false;

    buffer_add(&bazel, has_config(settings, "opt") ? "bazel build" : "bazel build --config=opt");
    if (text_equal(accelerator_of(arena, settings), "cuda") && !has_config(settings, "cuda"))
        buffer_add(&bazel, " --config=cuda");
    EACH(setting, settings) {
        const char *value = text_shell_word(arena, setting->value);
        if (text_equal(setting->key, "config"))
            buffer_format(&bazel, " --config=%s", value);
        else if (text_equal(setting->key, "copt"))
            PUSH(arena, flags, setting->value);
        else
            PUSH(arena, lines, export_line(arena, *setting));
        hermetic |= text_starts(setting->key, "HERMETIC_");
    }
    /* Given to bazel alone, they would be added to ./configure's default of -march=native. */
    if (flags.count)
        PUSH_FORMAT(arena, lines, "export CC_OPT_FLAGS=%s",
                    text_shell_word(arena, strings_join(arena, flags, " ")));
    PUSH(arena, lines, "./configure");
    /* The releases that read HERMETIC_* have renamed the target. */
    buffer_format(&bazel, " //tensorflow/tools/pip_package:%s",
                  hermetic ? "wheel" : "build_pip_package");
    PUSH(arena, lines, buffer_text(&bazel));
    if (!hermetic)
        PUSH(arena, lines, "bazel-bin/tensorflow/tools/pip_package/build_pip_package dist");
    return lines;
}

struct strings build_config_commands(struct arena *arena, struct pairs settings)
{
    struct strings lines = {0};

    if (pairs_without(arena, settings, BUILD_CONFIG_TARGET_LISTS).count)
        return tensorflow_commands(arena, settings);
    EACH(setting, settings)
        PUSH(arena, lines, export_line(arena, *setting));
    /* An extension must be built against the torch that is installed. */
    PUSH(arena, lines, "pip wheel --no-build-isolation --no-deps --wheel-dir dist .");
    return lines;
}
