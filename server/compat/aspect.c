#include "compat/aspect.h"

#include "compat/cuda_rules.h"
#include "pkg/kernels.h"

static const struct {
    const char *selectors;
    const char *facts[6]; /* up to a NULL */
} aspects[ASPECT_COUNT] = {
    [ASPECT_CUDA] = {"cuda toolkit accelerator", {"accelerator", "cuda", "brings"}},
    [ASPECT_CUDNN] = {"cudnn", {"accelerator", "cudnn", "brings"}},
    [ASPECT_GPU] = {"cc gpu driver driver_cuda", {"accelerator", "cuda", "sass", "ptx", "kernels"}},
    [ASPECT_PYTHON] = {"python abi", {NULL}},
    [ASPECT_PLATFORM] = {"platform arch glibc macos", {"glibc", "macos"}},
    [ASPECT_REST] = {"simd", {"simd"}},
};

static bool is_label_of(enum aspect aspect, const char *key)
{
    return aspect == ASPECT_REST && text_starts(key, LABEL_PREFIX);
}

static bool is_fact_of(enum aspect aspect, const char *key)
{
    for (const char *const *fact = aspects[aspect].facts; *fact; fact++)
        if (**fact == *key && text_equal(*fact, key))
            return true;
    return is_label_of(aspect, key);
}

static bool looks_at(enum aspect aspect, const char *selector)
{
    return text_is_one_of(selector, aspects[aspect].selectors) || is_label_of(aspect, selector);
}

enum aspect aspect_of_fact(const char *key)
{
    int aspect = 0;

    while (aspect < ASPECT_REST && !is_fact_of(aspect, key))
        aspect++;
    return aspect;
}

unsigned aspects_asked(struct pairs given)
{
    unsigned asked = 0;

    EACH(selector, given)
        for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
            asked |= looks_at(aspect, selector->key) ? 1U << aspect : 0;
    return asked;
}

struct pairs aspect_selectors(struct arena *arena, enum aspect aspect, struct pairs given)
{
    struct pairs own = {0};

    EACH(selector, given)
        if (looks_at(aspect, selector->key) || text_equal(selector->key, "fit"))
            PUSH(arena, own, *selector);
    return own;
}

struct package aspect_package(struct arena *arena, enum aspect aspect,
                              const struct package *package)
{
    struct package part = {.name = package->name, .requires_python = package->requires_python};

    EACH(fact, package->facts)
        if (is_fact_of(aspect, fact->key))
            PUSH(arena, part.facts, {fact->key, fact->value, ""});
    return part;
}

/* No fact or tag has a line break. */
static void add_line(struct buffer *key, const char *text)
{
    buffer_add(key, text);
    buffer_add_char(key, '\n');
}

static void add_tags(struct buffer *key, struct strings tags)
{
    EACH_STRING(tag, tags)
        add_line(key, tag);
    add_line(key, "");
}

const char *aspect_key(struct arena *arena, enum aspect aspect, const struct package *package,
                       struct strings cuda_platforms)
{
    const struct filename *name = &package->name;
    struct buffer key = {.arena = arena};

    EACH(fact, package->facts) {
        if (!is_fact_of(aspect, fact->key))
            continue;
        add_line(&key, fact->key);
        add_line(&key, text_equal(fact->key, "kernels") ? kernels_shape(fact->value) : fact->value);
    }
    if (aspect <= ASPECT_GPU && facts_say(package->facts, "accelerator", "none")
        && platform_tags_overlap(name->platform, cuda_platforms))
        add_line(&key, "beside CUDA builds");
    if (aspect == ASPECT_CUDNN && facts_get(package->facts, "cudnn")
        && cuda_demands_exact_cudnn(name))
        add_line(&key, "exact");
    if (aspect == ASPECT_GPU)
        buffer_add_char(&key, (char)('0' + platform_tags_system(name->platform)));
    if (aspect == ASPECT_PYTHON) {
        add_tags(&key, name->python);
        add_tags(&key, name->abi);
        add_line(&key, package->requires_python ? package->requires_python : "");
    }
    if (aspect == ASPECT_PLATFORM)
        add_tags(&key, name->platform);
    return buffer_text(&key);
}
