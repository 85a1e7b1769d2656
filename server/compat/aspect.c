#include "compat/aspect.h"

#include <pthread.h>

#include "compat/cuda_rules.h"
#include "pkg/kernels.h"

/* For each row of the fact table, a bit for each aspect that reads it. */
static unsigned readers[FACT_TABLE_MAX];

static void find_readers(void)
{
    EACH(fact, fact_table)
        EACH(selector, selector_table)
            if (text_is_one_of(fact->key, selector->facts))
                readers[fact - fact_table.items] |= 1U << selector->aspect;
}

static bool is_fact_of(enum aspect aspect, const char *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_readers);
    EACH(fact, fact_table)
        if (readers[fact - fact_table.items] & 1U << aspect && *fact->key == *key
            && text_equal(fact->key, key))
            return true;
    return aspect == ASPECT_REST && text_starts(key, LABEL_PREFIX);
}

static enum aspect aspect_of_selector(const char *key)
{
    const struct selector_kind *kind = selector_kind_of(key);

    return kind ? kind->aspect : ASPECT_ALL;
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
        asked |= 1U << aspect_of_selector(selector->key);
    return asked & ~(1U << ASPECT_ALL);
}

struct pairs aspect_selectors(struct arena *arena, enum aspect aspect, struct pairs given)
{
    struct pairs own = {0};

    EACH(selector, given)
        if (aspect_of_selector(selector->key) == aspect || text_equal(selector->key, "fit"))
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
