#include "compat/selectors.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/message.h"
#include "base/url.h"
#include "compat/gpu.h"
#include "compat/reference.h"
#include "compat/selector_table.h"
#include "pkg/fact_input.h"
#include "pkg/gfx.h"

static bool spell(struct arena *arena, const struct selector_kind *kind, const char *key,
                  const char *text, const char **value, struct error *err)
{
    if (!kind->spell)
        return fact_input_value(arena, key, text, value, err);
    *value = kind->spell(arena, text_lower(arena, text_trim(arena, text)));
    return *value || fact_input_refuse(key, text, err);
}

static bool add_capabilities(struct arena *arena, struct selectors *selectors, const char *text,
                             struct error *err)
{
    struct targets targets = {0}, plain = {0};

    if (!targets_parse(arena, text, &targets, err))
        return false;
    EACH(target, targets) {
        targets_add(arena, &plain, (struct target){.capability = target->capability});
        targets_add(arena, &selectors->capabilities,
                    (struct target){.capability = target->capability});
    }
    pairs_add(arena, &selectors->given, "cc",
              strings_join(arena, targets_of_kind(arena, plain, false), ","));
    return true;
}

static bool add_gfx(struct arena *arena, struct selectors *selectors, const char *text,
                    struct error *err)
{
    const char *value;

    if (!fact_input_value(arena, "gfx", text, &value, err))
        return false;
    pairs_add(arena, &selectors->given, "gfx", value);
    return (*value && gfx_parse(arena, value, &selectors->gfx))
           || fact_input_refuse("gfx", text, err);
}

static bool add_gpu(struct arena *arena, struct selectors *selectors, const char **name,
                    struct error *err)
{
    struct gpu gpu = {0};

    if (text_equal(text_lower(arena, text_trim(arena, *name)), "none"))
        selectors->says_none = true;
    else if (!gpu_named(arena, *name, &gpu, err))
        return false;
    if (gpu.capability)
        targets_add(arena, &selectors->capabilities, (struct target){.capability = gpu.capability});
    if (gpu.gfx)
        strings_add(arena, &selectors->gfx, gpu.gfx);
    if (gpu.intel > selectors->intel)
        selectors->intel = gpu.intel;
    *name = gpu_name_unmarked(arena, *name);
    *name = gpu.gfx && strstr(*name, "gfx")
                ? gpu.gfx
                : strings_join(arena, text_split(arena, *name, " -_+()/"), "-");
    return true;
}

static bool add_gpus(struct arena *arena, struct selectors *selectors, const char *text,
                     struct error *err)
{
    struct strings names = text_split(arena, text, ",");

    if (!names.count || names.count > SELECTORS_MAX)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.gpu-count", PRINTED("%d", SELECTORS_MAX));
    EACH(name, names)
        if (!add_gpu(arena, selectors, name, err))
            return false;
    pairs_add(arena, &selectors->given, "gpu", strings_join(arena, names, ","));
    return true;
}

/* These may be given several times, and add up. */
static bool add_hardware(struct arena *arena, struct selectors *selectors, const char *key,
                         const char *value, struct error *err)
{
    if (!(text_equal(key, "cc")    ? add_capabilities
          : text_equal(key, "gfx") ? add_gfx
                                   : add_gpus)(arena, selectors, value, err))
        return false;

    bool has_gpu =
        selectors->capabilities.count || selectors->gfx.count || selectors->intel > INTEL_PLAIN;
    selectors->names_gpu |= has_gpu;
    selectors->lacks_gpu = !has_gpu && (selectors->says_none || selectors->intel);
    return !has_gpu || !selectors->says_none
           || FAIL_SAYING(err, ERROR_INVALID, "refusal.gpu-and-none");
}

/* It stands for its selectors, which never name a view themselves. */
static bool add_view(struct arena *arena, struct selectors *selectors, const char *name,
                     struct error *err)
{
    const char *stored = reference_cell(REFERENCE_VIEWS, "view",
                                        text_lower(arena, text_trim(arena, name)), "selectors");

    return stored ? selectors_add_path(arena, selectors, text_split(arena, stored, "/"), err)
                  : FAIL_SAYING(err, ERROR_INVALID, "refusal.view", PRINTED("%.80s", name));
}

static void parse_python(struct selectors *selectors)
{
    const char *text = selectors_get(selectors, "python");

    if (!text)
        text = selectors_get(selectors, "abi");
    if (!text || !python_parse(text, &selectors->python) || selectors->python.version.count < 2)
        selectors->python = (struct python){0};
}

bool selectors_add(struct arena *arena, struct selectors *selectors, const char *key,
                   const char *value, struct error *err)
{
    key = text_lower(arena, key);
    if (text_is_one_of(key, "driver-cuda torch-cc"))
        key = text_replace(arena, key, "-", "_");

    const struct selector_kind *kind = selector_kind_of(key);
    if (!kind)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.selector", PRINTED("%.80s", key),
                           selector_keys(arena, false));
    selectors->names_gpu |= kind->names_gpu;
    if (selectors->given.count == SELECTORS_MAX)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.many-selectors",
                           PRINTED("%d", SELECTORS_MAX));
    if (text_equal(key, "view"))
        return add_view(arena, selectors, value, err);
    if (text_is_one_of(key, "cc gpu gfx"))
        return add_hardware(arena, selectors, key, value, err);
    if (!spell(arena, kind, key, value, &value, err))
        return false;

    const char *earlier = selectors_get(selectors, key);
    if (earlier)
        return text_equal(earlier, value)
               || FAIL_SAYING(err, ERROR_INVALID, "refusal.selector-twice", key, earlier, value);
    pairs_add(arena, &selectors->given, key, value);
    parse_python(selectors);
    return !text_equal(key, "torch") || torch_parse(arena, value, &selectors->torch);
}

static const char *short_form_key(const char *word)
{
    static const struct pair forms[] = {{"cudnn", "cudnn"}, {"cuda", "cuda"}, {"cu", "cuda"},
                                        {"rocm", "rocm"},   {"gfx", "gfx"},   {"sm", "cc"},
                                        {"cp", "python"},   {"py", "python"}};

    if (text_is_one_of(word, "cpu " XPU_KEY))
        return "accelerator";
    EACH_OF(form, forms) {
        const char *rest = text_after(word, form->key);
        if (!rest || !isdigit((unsigned char)rest[strspn(rest, "_-")]))
            continue;
        bool has_abi_flags = text_equal(form->key, "cp") && !text_has_only(rest, DIGITS ".");
        return has_abi_flags ? "abi" : form->value;
    }
    return NULL;
}

bool selectors_add_path(struct arena *arena, struct selectors *selectors, struct strings segments,
                        struct error *err)
{
    EACH_STRING(segment, segments) {
        const char *sign = strchr(segment, '=');
        const char *key = sign ? text_slice(arena, segment, (size_t)(sign - segment))
                               : short_form_key(text_lower(arena, segment));
        if (!key)
            return FAIL_SAYING(err, ERROR_INVALID, "refusal.short-selector",
                               PRINTED("%.80s", segment));
        if (!selectors_add(arena, selectors, key, sign ? sign + 1 : segment, err))
            return false;
    }
    return true;
}

bool selectors_add_query(struct arena *arena, struct selectors *selectors, struct pairs query,
                         struct error *err)
{
    EACH(parameter, query) {
        const char *key = text_lower(arena, parameter->key);
        if ((*parameter->value || !selector_kind_of(key))
            && !selectors_add(arena, selectors, key, parameter->value, err))
            return false;
    }
    return true;
}

bool selectors_have_only_integrated(const struct selectors *selectors)
{
    if (selectors->capabilities.count || selectors->intel == INTEL_CARD)
        return false;
    EACH_STRING(gfx, selectors->gfx)
        if (!gpu_is_integrated(gfx))
            return false;
    return selectors->gfx.count || selectors->intel == INTEL_INTEGRATED;
}

const char *selectors_index_path(struct arena *arena, const struct selectors *selectors)
{
    struct buffer path = {.arena = arena};
    struct dotted cuda = selectors_version(selectors, "cuda");

    EACH(selector, selectors->given) {
        if (text_equal(selector->key, "cuda") && cuda.count == 2 && cuda.part[0] > 1
            && cuda.part[1] < 10)
            buffer_format(&path, "/cu%d%d", cuda.part[0], cuda.part[1]);
        else if (text_equal(selector->key, "accelerator") && text_equal(selector->value, "none"))
            buffer_add(&path, "/cpu");
        else
            buffer_format(&path, "/%s=%s", selector->key, url_encode(arena, selector->value));
    }
    buffer_add(&path, "/simple/");
    return buffer_text(&path);
}
