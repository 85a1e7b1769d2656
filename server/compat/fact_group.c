#include "compat/aspect.h"

#include "compat/cuda_rules.h"
#include "pkg/kernels.h"

static enum aspect aspect_of_selector(const char *key)
{
    const struct selector_kind *kind = selector_kind_of(key);

    return kind ? kind->aspect : ASPECT_ALL;
}

enum aspect aspect_of_fact(const char *key)
{
    unsigned found = text_starts(key, LABEL_PREFIX) ? 0 : fact_readers(key);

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
            || (is_asked && text_is_one_of(selector->key, aspect_consults[aspect])))
            PUSH(arena, own, *selector);
    return own;
}

struct package aspect_package(struct arena *arena, enum aspect aspect,
                              const struct package *package)
{
    struct package part = {.name = package->name, .requires_python = package->requires_python};

    EACH(fact, package->facts)
        if (fact_readers(fact->key) >> aspect & 1
            || (aspect <= ASPECT_GPU && torch_marks_extension(fact->key)))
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

struct likeness aspect_likeness(struct arena *arena, const struct package *package,
                                struct company company)
{
    struct likeness likeness = {package, company,
                                arena_alloc(arena, package->facts.count * sizeof(unsigned)),
                                project_notes_of(&package->name).row, torch_is_extension(package)};

    for (size_t i = 0; i < package->facts.count; i++)
        likeness.readers[i] = fact_readers(package->facts.items[i].key);
    return likeness;
}

/* What the judges of CUDA, cuDNN and GPUs read besides facts. */
static void add_surroundings(struct buffer *key, unsigned aspects, const struct likeness *likeness)
{
    const struct package *package = likeness->package;
    struct company company = likeness->company;
    const struct filename *name = &package->name;
    bool is_cpu = facts_say(package->facts, "accelerator", "none"),
         of_gpu = aspects >> ASPECT_GPU & 1;

    buffer_add_char(key, (char)('0' + likeness->is_extension
                                + 2 * (is_cpu ? company.makers : company.has_cpu && of_gpu)));
    if (likeness->notes_row)
        buffer_format(key, " %d", likeness->notes_row);
    if (aspects >> ASPECT_CUDNN & 1 && facts_get(package->facts, "cudnn")
        && cuda_demands_exact_cudnn(name))
        add_line(key, " exact");
    if (!of_gpu)
        return;
    buffer_add_char(key, (char)('a' + platform_tags_system(name->platform)));
    if (text_equal(name->project, TORCH_PROJECT))
        add_line(key, version_text(key->arena, &name->version));
    if (likeness->is_extension)
        buffer_format(key, "%llx\n", (unsigned long long)platform_tags_reach(name->platform));
}

const char *aspect_key(struct arena *arena, unsigned aspects, const struct likeness *likeness)
{
    const struct package *package = likeness->package;
    const struct filename *name = &package->name;
    struct buffer key = {.arena = arena};

    EACH(fact, package->facts) {
        if (!(likeness->readers[fact - package->facts.items] & aspects))
            continue;
        add_line(&key, fact->key);
        add_line(&key, text_equal(fact->key, "kernels") ? kernels_shape(fact->value) : fact->value);
    }
    if (aspects & ((2U << ASPECT_GPU) - 1))
        add_surroundings(&key, aspects, likeness);
    if (aspects >> ASPECT_PYTHON & 1) {
        add_tags(&key, name->python);
        add_tags(&key, name->abi);
        add_line(&key, package->requires_python ? package->requires_python : "");
    }
    if (aspects >> ASPECT_PLATFORM & 1)
        add_tags(&key, name->platform);
    return buffer_text(&key);
}

uint32_t aspect_classify(struct classes *classes, const char *key)
{
    uint32_t *place = map_at(&classes->numbers, key, sizeof *place);

    if (!*place)
        *place = ++classes->count;
    return *place - 1;
}
