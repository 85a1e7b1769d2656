#include "formats/build_config.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/buffer.h"
#include "formats/saved_text.h"
#include "pkg/fact_input.h"

enum { MAX_SIZE = 256 * KIB, MAX_SETTINGS = 100, MAX_KEY_SIZE = 60, MAX_VALUE_SIZE = 300 };

/* None of these can spell a path, or anything that a shell expands. */
#define SAFE ALPHANUMERIC "._+-=,"

struct reader {
    struct arena *arena;
    struct pairs settings;
    const char *toolkit_version;
};

/* Not all of TF_*: Terraform keeps secrets under that prefix, and people paste all of `env`. */
static bool is_known_variable(const char *name)
{
    static const char *const patterns[] = {
        "TF_NEED_*",         "TF_*_VERSION",       "TF_CUDA_COMPUTE_CAPABILITIES",
        "TF_CUDA_CLANG",     "TF_ENABLE_XLA",      "TF_DOWNLOAD_CLANG",
        "TF_CONFIGURE_IOS",  "TF2_BEHAVIOR",       "TF_SET_ANDROID_WORKSPACE",
        "TF_ROCM_*_TARGETS", "HERMETIC_*_VERSION", "HERMETIC_CUDA_COMPUTE_CAPABILITIES"};

    if (*name > 'Z' || strlen(name) > MAX_KEY_SIZE || !text_has_only(name, ALPHANUMERIC "_"))
        return false;
    EACH_OF(pattern, patterns)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return text_is_one_of(name, BUILD_CONFIG_TARGET_LISTS);
}

static void add_option(struct reader *reader, const char *key, const char *value)
{
    const char *msvc_level = text_after(value, "/arch:");

    if (!text_has_only(msvc_level ? msvc_level : value, SAFE) || strlen(value) > MAX_VALUE_SIZE
        || reader->settings.count > MAX_SETTINGS)
        return;
    EACH(setting, reader->settings)
        if (text_equal(setting->key, key) && text_equal(setting->value, value))
            return;
    pairs_add(reader->arena, &reader->settings, key, value);
}

/* As in /usr/local/cuda-9.0/ and C:\CUDA\v10.1. NULL if there is none. */
static const char *version_ending(struct arena *arena, const char *path)
{
    struct strings folders = text_split(arena, text_lower(arena, path), "/\\");
    const char *last = folders.count ? folders.items[folders.count - 1] : "", *version;
    const char *number = last + strcspn(last, DIGITS);

    if (!strchr(number, '.') && !text_starts(last, "cuda"))
        return NULL;
    return fact_input_value(arena, "cuda", number, &version, ERROR_IGNORED) ? version : NULL;
}

/* Takes PowerShell's $env:NAME, CMake's -DNAME:TYPE and Python's os.environ["NAME"] too. */
static const char *variable_named(struct arena *arena, const char *text)
{
    const char *name = text;

    if (strncasecmp(text, "$env:", strlen("$env:")) == 0)
        name = text + strlen("$env:");
    else if (text_starts(text, "-D"))
        name = text_after(text, "-D");
    else if (text_starts(text, "os.environ["))
        name = text_after(text, "os.environ[");
    name = text_slice(arena, name, strcspn(name, "=:]"));
    /* That is how CMake takes it from the environment. */
    return text_equal(name, "CMAKE_CUDA_ARCHITECTURES") ? "CUDAARCHS" : name;
}

/* As in a shell, the last assignment counts. */
static void assign(struct reader *reader, const char *assignment)
{
    struct arena *arena = reader->arena;
    const char *equals = strchr(assignment, '=');

    if (!equals)
        return;
    const char *name = variable_named(arena, assignment);
    struct strings items = text_split(arena, equals + 1, WHITE_SPACE);
    if (text_equal(name, "CUDA_TOOLKIT_PATH"))
        reader->toolkit_version = version_ending(arena, equals + 1);
    if (text_equal(name, "CC_OPT_FLAGS"))
        EACH_STRING(flag, items)
            add_option(reader, "copt", flag);
    if (!is_known_variable(name))
        return;
    if (pairs_get(reader->settings, name))
        reader->settings = pairs_without(arena, reader->settings, name);

    const char *list = strings_join(arena, text_split(arena, equals + 1, ",;" WHITE_SPACE), ",");
    add_option(reader, name, text_replace(arena, list, ",+", "+"));
}

/* A line's words as a shell splits them, except that a backslash is a Windows path's, and that
 * spaces may stand around "=" and after a comma. */
static struct strings split_words(struct arena *arena, const char *line)
{
    struct strings words = {0};

    for (const char *at = line; *(at += strspn(at, WHITE_SPACE ";")) && *at != '#';) {
        struct buffer word = {.arena = arena};
        for (char quote = 0; *at; at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? 0 : *at);
            } else if (quote || !strchr(WHITE_SPACE ";", *at)) {
                buffer_add_char(&word, *at);
            } else {
                const char *next = at + 1 + strspn(at + 1, WHITE_SPACE);
                bool goes_on = *at == ';' || at[-1] == ',' || at[-1] == '=';
                if (*next != '=' && !(goes_on && *next && strchr(DIGITS "\"'", *next)))
                    break;
                if (*at == ';')
                    buffer_add_char(&word, ',');
                at = next - 1;
            }
        }
        PUSH(arena, words, buffer_text(&word));
    }
    return words;
}

/* The value of --NAME=VALUE or --NAME VALUE, if that is what stands at the index. */
static const char *option_value(struct strings words, size_t index, const char *name)
{
    const char *rest = text_after(words.items[index], name);

    if (rest && !*rest && index + 1 < words.count)
        return words.items[index + 1];
    return rest && *rest == '=' ? rest + 1 : NULL;
}

static bool looks_like_target(const char *word)
{
    return (*word && strchr(DIGITS "+", *word)) || text_starts(word, "gfx");
}

/* The word at the index, as NAME=VALUE if YAML, a Dockerfile or csh sets a variable there. In
 * those, in cmd and in what `env` prints, a list has no quotes. */
static const char *assignment_at(struct arena *arena, struct strings words, size_t index)
{
    const char *word = words.items[index];
    size_t end = index + 1;

    if (!is_known_variable(variable_named(arena, word)))
        return word;
    if (!strchr(word, '=')) {
        const char *before = index ? text_lower(arena, words.items[index - 1]) : "";
        if (end == words.count
            || !(text_ends(word, ":") || text_is_one_of(before, "env setenv setx")))
            return word;
        word = text_format(arena, "%s=%s", word, words.items[end++]);
    }

    struct strings rest = {words.items + end, 0};
    while (end + rest.count < words.count && looks_like_target(rest.items[rest.count]))
        rest.count++;
    if (!text_is_one_of(variable_named(arena, word), BUILD_CONFIG_TARGET_LISTS)
        && !strstr(word, "_CAPABILITIES"))
        return word;
    return text_format(arena, "%s %s", word, strings_join(arena, rest, " "));
}

/* As in CMAKE_ARGS="-DGGML_CUDA=on -DCMAKE_CUDA_ARCHITECTURES=90". */
static void read_cmake_arguments(struct reader *reader, const char *text)
{
    struct strings arguments = split_words(reader->arena, text);

    EACH_STRING(argument, arguments)
        assign(reader, argument);
}

static void read_line(struct reader *reader, const char *line)
{
    struct strings words = split_words(reader->arena, line);
    const char *first = words.count ? text_lower(reader->arena, words.items[0]) : "", *value;
    /* "build:NAME" only defines an option. ./configure writes its own answers under these. */
    bool defines = text_is_one_of(first, "build:opt build:cuda build:rocm");

    if (text_is_one_of(first, "test rem :: unset") || text_starts(first, "test:")
        || (text_starts(first, "build:") && !defines))
        return;
    for (size_t i = 0; i < words.count; i++) {
        if ((value = option_value(words, i, "--config")) && !defines)
            add_option(reader, "config", value);
        else if ((value = option_value(words, i, "--copt")))
            add_option(reader, "copt", value);
        else if ((value = option_value(words, i, "--action_env"))
                 || (value = option_value(words, i, "--repo_env")))
            assign(reader, value);
        else if ((value = text_after(words.items[i], "CMAKE_ARGS=")))
            read_cmake_arguments(reader, value);
        else
            assign(reader, assignment_at(reader->arena, words, i));
    }
}

bool build_config_parse(struct arena *arena, const char *text, struct pairs *settings,
                        struct error *err)
{
    struct reader reader = {.arena = arena};
    struct facts declared;

    if (strlen(text) > MAX_SIZE)
        return FAIL(err, ERROR_TOO_LARGE,
                    "the build configuration is over %zu KiB; send only its settings",
                    MAX_SIZE / KIB);
    const char *joined = text_replace(arena, saved_text_plain(arena, text), "\\\n ", " ");
    EACH_PIECE(line, arena, joined, "\n")
        read_line(&reader, line);
    if (reader.toolkit_version && !pairs_get(reader.settings, "TF_CUDA_VERSION")
        && !pairs_get(reader.settings, "HERMETIC_CUDA_VERSION"))
        add_option(&reader, "TF_CUDA_VERSION", reader.toolkit_version);
    *settings = reader.settings;
    if (!settings->count)
        return FAIL(
            err, ERROR_INVALID,
            "the build configuration has no known setting; give a .tf_configure.bazelrc, "
            "or lines such as export TORCH_CUDA_ARCH_LIST=9.0 or export TF_CUDA_VERSION=9.0, "
            "with values and not $VARIABLES");
    if (settings->count > MAX_SETTINGS)
        return FAIL(err, ERROR_TOO_LARGE,
                    "the build configuration has over %d settings; send those of one build",
                    MAX_SETTINGS);
    return fact_input_declaration(arena, build_config_facts(arena, *settings), &declared, err)
           || FAIL(err, ERROR_INVALID, "in the build configuration, %s", err->message);
}
