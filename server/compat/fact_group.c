#include "compat/fact_group.h"

#include "compat/cuda_rules.h"
#include "pkg/kernels.h"

static enum fact_group group_of_selector(const char *key)
{
    const struct selector_kind *kind = selector_kind_of(key);

    return kind ? kind->group : GROUP_ALL;
}

enum fact_group fact_group_of_fact(const char *key)
{
    unsigned found = text_starts(key, LABEL_PREFIX) ? 0 : fact_readers(key);

    return (enum fact_group)__builtin_ctz(found | 1U << GROUP_REST);
}

unsigned fact_groups_asked(struct pairs given)
{
    unsigned asked = 0;

    EACH(selector, given)
        asked |= 1U << group_of_selector(selector->key);
    return asked & ~(1U << GROUP_ALL);
}

struct pairs fact_group_selectors(struct arena *arena, enum fact_group group, struct pairs given)
{
    bool is_asked = fact_groups_asked(given) >> group & 1;
    struct pairs own = {0};

    EACH(selector, given)
        if (group_of_selector(selector->key) == group || text_equal(selector->key, "fit")
            || (is_asked && text_is_one_of(selector->key, fact_group_consults[group])))
            PUSH(arena, own, *selector);
    return own;
}

struct package fact_group_package(struct arena *arena, enum fact_group group,
                                  const struct package *package)
{
    struct package part = {.name = package->name, .requires_python = package->requires_python};

    EACH(fact, package->facts)
        if (fact_readers(fact->key) >> group & 1
            || (group <= GROUP_GPU && torch_marks_extension(fact->key)))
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

struct class_key_parts fact_group_key_parts(struct arena *arena, const struct package *package,
                                            struct siblings siblings)
{
    struct class_key_parts parts = {
        package, siblings, arena_alloc(arena, package->facts.count * sizeof(unsigned)),
        project_notes_of(&package->name).row, torch_is_extension(package)};

    for (size_t i = 0; i < package->facts.count; i++)
        parts.readers[i] = fact_readers(package->facts.items[i].key);
    return parts;
}

/* What the judges of CUDA, cuDNN and GPUs read besides facts. */
static void add_surroundings(struct buffer *key, unsigned groups,
                             const struct class_key_parts *parts)
{
    const struct package *package = parts->package;
    struct siblings siblings = parts->siblings;
    const struct filename *name = &package->name;
    bool of_gpu = groups >> GROUP_GPU & 1;

    buffer_add_char(key, (char)('0' + parts->is_extension + 2 * (siblings.has_cpu && of_gpu)
                                + siblings.makers)); /* whose bits start at 4 */
    if (parts->notes_row)
        buffer_format(key, " %d", parts->notes_row);
    if (groups >> GROUP_CUDNN & 1 && facts_get(package->facts, "cudnn")
        && cuda_demands_exact_cudnn(name))
        add_line(key, " exact");
    if (!of_gpu)
        return;
    buffer_add_char(key, (char)('a' + platform_tags_system(name->platform)));
    if (text_equal(name->project, TORCH_PROJECT))
        add_line(key, version_text(key->arena, &name->version));
    if (parts->is_extension)
        buffer_format(key, "%llx\n", (unsigned long long)platform_tags_reach(name->platform));
}

const char *fact_group_class_key(struct arena *arena, unsigned groups,
                                 const struct class_key_parts *parts)
{
    const struct package *package = parts->package;
    const struct filename *name = &package->name;
    struct buffer key = {.arena = arena};

    EACH(fact, package->facts) {
        if (!(parts->readers[fact - package->facts.items] & groups))
            continue;
        add_line(&key, fact->key);
        add_line(&key, text_equal(fact->key, "kernels") ? kernels_shape(fact->value) : fact->value);
    }
    if (groups & ((2U << GROUP_GPU) - 1))
        add_surroundings(&key, groups, parts);
    if (groups >> GROUP_PYTHON & 1) {
        add_tags(&key, name->python);
        add_tags(&key, name->abi);
        add_line(&key, package->requires_python ? package->requires_python : "");
    }
    if (groups >> GROUP_PLATFORM & 1)
        add_tags(&key, name->platform);
    return buffer_text(&key);
}

uint32_t fact_group_classify(struct classes *classes, const char *key)
{
    uint32_t *place = map_at(&classes->numbers, key, sizeof *place);

    if (!*place)
        *place = ++classes->count;
    return *place - 1;
}
