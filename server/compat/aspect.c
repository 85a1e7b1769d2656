#include "compat/aspect.h"

#include <pthread.h>

#include "compat/cuda_rules.h"
#include "pkg/kernels.h"

/* For each row of the fact table, a bit for each aspect that reads it. */
static unsigned readers[FACT_TABLE_MAX];

static void find_readers(void)
{
    EACH(fact, fact_table)
        for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
            if (text_is_one_of(fact->key, aspect_kinds[aspect].facts))
                readers[fact - fact_table.items] |= 1U << aspect;
}

/* A bit for each aspect that reads it. */
static unsigned readers_of(const char *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    unsigned found = 1U << ASPECT_REST;

    pthread_once(&once, find_readers);
    if (!text_starts(key, LABEL_PREFIX))
        return fact_kind_of(key) ? readers[fact_kind_of(key) - fact_table.items] : 0;
    for (int aspect = 0; aspect <= ASPECT_GPU; aspect++)
        found |= text_is_one_of(key, aspect_kinds[aspect].facts) ? 1U << aspect : 0;
    return found;
}

static bool is_fact_of(enum aspect aspect, const char *key)
{
    return readers_of(key) >> aspect & 1;
}

static enum aspect aspect_of_selector(const char *key)
{
    const struct selector_kind *kind = selector_kind_of(key);

    return kind ? kind->aspect : ASPECT_ALL;
}

enum aspect aspect_of_fact(const char *key)
{
    unsigned found = text_starts(key, LABEL_PREFIX) ? 0 : readers_of(key);

    return (enum aspect)__builtin_ctz(found | 1U << ASPECT_REST);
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
    bool is_asked = aspects_asked(given) >> aspect & 1;
    struct pairs own = {0};

    EACH(selector, given)
        if (aspect_of_selector(selector->key) == aspect || text_equal(selector->key, "fit")
            || (is_asked && text_is_one_of(selector->key, aspect_kinds[aspect].consulted)))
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

/* What the judges of CUDA, cuDNN and GPUs read besides facts. */
static void add_surroundings(struct buffer *key, enum aspect aspect, const struct package *package,
                             struct company company)
{
    const struct filename *name = &package->name;
    bool is_cpu = facts_say(package->facts, "accelerator", "none");
    int row = project_notes_of(name).row;

    buffer_add_char(key, (char)('0'
                                + (is_cpu ? company.has_cuda + 2 * company.has_rocm
                                          : 4 * (company.has_cpu && aspect == ASPECT_GPU))));
    if (row)
        buffer_format(key, " %d", row);
    if (aspect == ASPECT_CUDNN && facts_get(package->facts, "cudnn")
        && cuda_demands_exact_cudnn(name))
        add_line(key, " exact");
    if (aspect != ASPECT_GPU)
        return;
    buffer_add_char(key, (char)('a' + platform_tags_system(name->platform)));
    if (text_equal(name->project, TORCH_PROJECT))
        add_line(key, version_text(key->arena, &name->version));
    if (torch_is_extension(package))
        buffer_format(key, "%llx", (unsigned long long)platform_tags_reach(name->platform));
}

const char *aspect_key(struct arena *arena, enum aspect aspect, const struct package *package,
                       struct company company)
{
    const struct filename *name = &package->name;
    struct buffer key = {.arena = arena};

    EACH(fact, package->facts) {
        /* Before the GPU, all that counts of torch is whether the build is an extension. */
        if (!is_fact_of(aspect, fact->key)
            || (aspect < ASPECT_GPU && torch_marks_extension(fact->key)))
            continue;
        add_line(&key, fact->key);
        add_line(&key, text_equal(fact->key, "kernels") ? kernels_shape(fact->value) : fact->value);
    }
    if (aspect < ASPECT_GPU && torch_is_extension(package))
        add_line(&key, "extension");
    if (aspect <= ASPECT_GPU)
        add_surroundings(&key, aspect, package, company);
    if (aspect == ASPECT_PYTHON) {
        add_tags(&key, name->python);
        add_tags(&key, name->abi);
        add_line(&key, package->requires_python ? package->requires_python : "");
    }
    if (aspect == ASPECT_PLATFORM)
        add_tags(&key, name->platform);
    return buffer_text(&key);
}
