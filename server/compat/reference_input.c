#include "compat/reference_input.h"

#include "base/utf8.h"
#include "compat/gpu.h"
#include "compat/torch_table.h"
#include "pkg/gfx.h"
#include "pkg/name.h"
#include "pkg/python.h"
#include "pkg/specifier.h"
#include "pkg/target.h"
#include "pkg/torch.h"

enum { MAX_CELL_SIZE = 400 };

/* Each of these gives the canonical spelling of a cell, or NULL. */

static const char *spell_text(struct arena *arena, const char *text)
{
    return text_one_line(arena, text);
}

static const char *spell_release(struct arena *arena, const char *text)
{
    return dotted_parse(text).count == 2 ? dotted_text(arena, dotted_parse(text)) : NULL;
}

static const char *spell_driver(struct arena *arena, const char *text)
{
    return dotted_parse(text).count ? text_copy(arena, text) : NULL;
}

static const char *spell_capabilities(struct arena *arena, const char *text)
{
    struct targets targets = {0};

    if (text_equal(text_lower(arena, text), "none"))
        return "none";
    return targets_parse(arena, text, &targets, ERROR_IGNORED)
                   && !targets_of_kind(arena, targets, true).count
               ? strings_join(arena, targets_of_kind(arena, targets, false), " ")
               : NULL;
}

static const char *spell_capability(struct arena *arena, const char *text)
{
    const char *list = spell_capabilities(arena, text);

    return dotted_parse(list).count ? list : NULL;
}

static const char *spell_intel_kind(struct arena *arena, const char *text)
{
    return gpu_intel_kind(text) ? text_copy(arena, text) : NULL;
}

static const char *spell_gfx(struct arena *arena, const char *text)
{
    return strchr(text, ':') ? NULL : gfx_spell(arena, text_lower(arena, text));
}

static const char *spell_channel(struct arena *arena, const char *text)
{
    const char *lower = text_lower(arena, text);

    return text_equal(channel_text(arena, channel_parse(lower)), lower) ? lower : NULL;
}

static const char *spell_platform(struct arena *arena, const char *text)
{
    const char *lower = text_lower(arena, text);

    return torch_table_has_platform(lower) ? lower : NULL;
}

static const char *spell_pythons(struct arena *arena, const char *text)
{
    enum { MAX_PYTHONS = 12 }; /* they become the tags of a file name */
    struct strings abis = text_split(arena, text_lower(arena, text), ", ");
    struct python python;

    EACH(abi, abis) {
        if (!python_parse(*abi, &python) || !text_equal(python.implementation, "cp")
            || python.version.count != 2)
            return NULL;
        *abi = text_format(arena, "cp%d%d%s", python.version.part[0], python.version.part[1],
                           python.abi_flags);
    }
    return abis.count && abis.count <= MAX_PYTHONS ? strings_join(arena, abis, " ") : NULL;
}

static const char *spell_truth(struct arena *arena, const char *text)
{
    return text_copy(arena, torch_abi_named(text));
}

static const char *spell_answer(struct arena *arena, const char *text)
{
    const char *truth = spell_truth(arena, text);

    return !truth ? NULL : text_equal(truth, "true") ? "yes" : "no";
}

static const char *spell_strictness(struct arena *arena, const char *text)
{
    const char *lower = text_lower(arena, text);

    return text_is_one_of(lower, "same major") ? lower : NULL;
}

static const char *spell_accelerator(struct arena *arena, const char *text)
{
    return accelerators[accelerator_named(text_lower(arena, text))].name;
}

static const char *spell_upstream_kind(struct arena *arena, const char *text)
{
    return text_is_one_of(text, "simple links github") ? text_copy(arena, text) : NULL;
}

static const char *spell_glob(struct arena *arena, const char *text)
{
    const char *glob;

    return name_glob_parse(arena, text, &glob, ERROR_IGNORED) ? glob : NULL;
}

static const char *spell_specifier(struct arena *arena, const char *text)
{
    return specifier_parse(arena, text, &(struct specifier){0}) ? text_replace(arena, text, " ", "")
                                                                : NULL;
}

static const struct form {
    const char *columns;
    const char *(*spell)(struct arena *arena, const char *text);
    const char *expected;
} forms[] = {
    {"cc compute_capability family least_cc", spell_capability,
     "a compute capability such as 12.0"},
    {"sass ptx", spell_capabilities, "a list such as 8.0 9.0, or none"},
    {"cuda first_cuda last_cuda last_cudnn shares_from torch", spell_release,
     "a major and a minor, such as 13.0"},
    {"linux_driver windows_driver linux_minor_floor windows_minor_floor macos_driver_seen",
     spell_driver, "a driver's version, such as 580.65.06"},
    {"kind", spell_intel_kind, "card, integrated or plain"},
    {"gfx generic", spell_gfx, "a target such as gfx1100"},
    {"channel", spell_channel, "a channel such as cu130"},
    {"platform", spell_platform,
     "linux_x86_64, linux_aarch64, win_amd64, win_arm64, macosx_arm64 or macosx_x86_64"},
    {"pythons", spell_pythons, "a list of at most 12, such as cp313 cp314 cp314t"},
    {"glibc macos", spell_release, "a major and a minor, such as 2.28"},
    {"cxx11abi", spell_truth, "true or false"},
    {"tegra integrated on_pypi supports_torch without_gpu optional_cudnn", spell_answer,
     "yes or no"},
    {"torch_channel", spell_strictness, "same, major or empty"},
    {"projects", spell_glob, "a list of project names, in which * is a wildcard"},
    {"versions", spell_specifier, "a specifier such as >=24.2"},
    {"accelerator", spell_accelerator, "cuda, rocm, xpu or none"},
    {"upstream_kind", spell_upstream_kind, "simple, links or github"},
    {"name source", spell_text, "text"},
};

bool reference_input_table(const char *name, enum reference_table *table, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings names = {0};

    EACH_OF(kind, reference_kinds) {
        *table = (enum reference_table)(kind - reference_kinds);
        if (*table == REFERENCE_VIEWS) /* it has commands of its own */
            continue;
        if (kind->keys && text_equal(kind->name, name))
            return true;
        if (kind->keys)
            PUSH(&scratch, names, kind->name);
    }
    return FAIL(err, ERROR_INVALID, "there is no table '%.80s' to add to; the tables are %s", name,
                strings_join(&scratch, names, ", "));
}

static bool spell_cell(struct arena *arena, struct pair *cell, struct error *err)
{
    const struct form *form = forms;
    const char *given = cell->value;

    while (form + 1 < forms + COUNT_OF(forms) && !text_is_one_of(cell->key, form->columns))
        form++;
    if (strlen(given) > MAX_CELL_SIZE || !utf8_is_printable(given))
        return FAIL(err, ERROR_INVALID, "%s must be one line of at most %d bytes", cell->key,
                    MAX_CELL_SIZE);
    cell->value = form->spell(arena, given);
    return cell->value
           || FAIL(err, ERROR_INVALID, "%s is '%.80s', but must be %s", cell->key, given,
                   form->expected);
}

bool reference_input_row(struct arena *arena, enum reference_table table, struct pairs row,
                         struct error *err)
{
    struct strings columns = reference_table(table)->columns,
                   required = text_split(arena, reference_kinds[table].required, " ");

    EACH(cell, row) {
        if (!strings_contain(columns, cell->key))
            return FAIL(err, ERROR_INVALID, "%s has no column '%.80s'; its columns are %s",
                        reference_kinds[table].name, cell->key, strings_join(arena, columns, ", "));
        if (pairs_get(row, cell->key) != cell->value)
            return FAIL(err, ERROR_INVALID, "the column %s is given twice; give it once",
                        cell->key);
        if (!spell_cell(arena, cell, err))
            return false;
    }
    EACH_STRING(column, required)
        if (!pairs_get(row, column))
            return FAIL(err, ERROR_INVALID, "%s is missing; each row needs %s", column,
                        strings_join(arena, required, ", "));
    return true;
}
