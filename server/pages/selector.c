#include "pages/selector.h"

#include "compat/gpu.h"
#include "pages/frame.h"
#include "pages/shown.h"

enum { MAX_SHOWN_FIRST = 5 };

#define WITH_A_CONTROL                                                                             \
    "project version accelerator cuda cudnn gpu torch python platform status q show sort page "    \
    "limit"

/* Any change of filter starts again from the first page, and a version is of one project.
 * Without a value, `key` may be several with spaces between. */
static json_t *link_with(const struct page *page, const struct overview_table *table,
                         const char *key, const char *value)
{
    AUTO_ARENA struct arena scratch = {0};
    bool leaves_project = text_equal(key, "project") && table->query.project;
    struct pairs query =
        pairs_without(&scratch, page->query, leaves_project ? "page version" : "page");

    if (value && text_equal(key, "version"))
        query = frame_query_with(&scratch, query, "project", table->project);
    return frame_link(page, "/", frame_query_with(&scratch, query, key, value));
}

/* How many of the choices come before this one among those shown first. Versions come newest
 * first. */
static size_t place_of(const char *key, struct browse_choices choices,
                       const struct browse_choice *choice)
{
    bool by_count = text_equal(key, "project");
    size_t ahead = 0;

    EACH(other, choices) {
        int order = COMPARE(other->weight, choice->weight);
        if (!order)
            order = by_count ? COMPARE(other->count, choice->count)
                             : COMPARE(other->count > 0, choice->count > 0);
        ahead += order ? order > 0 : other < choice;
    }
    return ahead;
}

static json_t *describe_choice(const struct page *page, const struct overview_table *table,
                               const char *key, const struct browse_choice *choice)
{
    const char *value = choice->value;
    bool is_named = text_is_one_of(key, "platform accelerator");

    return json_pack("{ss sb sI sb so}", "value", is_named ? shown_name(value) : value, "is_status",
                     text_equal(key, "status"), "count", (json_int_t)choice->count, "chosen",
                     choice->chosen, "href",
                     choice->count || choice->chosen
                         ? link_with(page, table, key, choice->chosen ? NULL : value)
                         : json_null());
}

static json_t *describe_filter(const struct page *page, const struct overview_table *table,
                               const char *key, struct browse_choices choices)
{
    json_t *shown_first = json_array(), *more = json_array();
    bool is_cuda = text_equal(key, CUDA_KEY);
    /* Whoever has chosen a project has little use for the largest others. */
    size_t places = text_equal(key, "project") && table->query.project ? 0 : MAX_SHOWN_FIRST;

    EACH(choice, choices) {
        bool is_near = choice->chosen || choices.count <= MAX_SHOWN_FIRST + 1
                       || place_of(key, choices, choice) < places;
        if (is_near || choice->count)
            json_array_append_new(is_near ? shown_first : more,
                                  describe_choice(page, table, key, choice));
    }
    /* People look for "CPU" where they look for a CUDA version. */
    EACH(choice, table->found.accelerator)
        if (is_cuda && (choice->chosen || !text_equal(choice->value, CUDA_KEY)))
            json_array_append_new(shown_first, describe_choice(page, table, "accelerator", choice));
    return json_pack(
        "{ss sb so sb so s{sI so}}", "key", key, "open",
        !frame_parameter(page, key) && !(is_cuda && frame_parameter(page, "accelerator")), "any",
        link_with(page, table, is_cuda ? "cuda accelerator" : key, NULL), "needs_project",
        text_equal(key, "version") && !table->project, "choices", shown_first, "more", "count",
        (json_int_t)json_array_size(more), "choices", more);
}

void selector_add_gpus(struct arena *arena, const struct browse_choices *counts, json_t *data)
{
    struct gpu_groups groups = gpu_all(arena);
    json_t *described = json_array();

    EACH(group, groups) {
        struct browse_choice own = {0};
        for (size_t i = 0; counts && i < counts->count; i++)
            if (text_equal(counts->items[i].value, group->capability))
                own = counts->items[i];
        json_push(described, "{ss so sb sI}", "cc", group->capability, "names",
                  json_texts(group->names), "counted", counts != NULL, "count",
                  (json_int_t)own.count);
    }
    json_put(data, "gpu_groups", described);
    json_put(data, "other_gpus", json_texts(gpu_all_of_others(arena)));
}

/* Selectors without a control of their own can still be seen and taken off. */
static void add_carried(const struct page *page, const struct overview_table *table, json_t *data)
{
    json_t *extras = json_array(), *hidden = json_array();
    bool filtered = false;

    EACH(parameter, page->query) {
        json_t *field = json_pack("{ss ss}", "name", parameter->key, "value", parameter->value);
        filtered |= !text_is_one_of(parameter->key, "show sort page limit");
        if (!text_is_one_of(parameter->key, WITH_A_CONTROL)) {
            json_put(field, "href", link_with(page, table, parameter->key, NULL));
            json_array_append(extras, field);
        }
        if (!text_is_one_of(parameter->key, "gpu q page"))
            json_array_append(hidden, field);
        json_decref(field);
    }
    json_put(data, "extras", extras);
    json_put_bool(data, "has_extras", json_array_size(extras));
    json_put(data, "hidden", hidden);
    json_put_bool(data, "filtered", filtered);
}

/* Null where the choice would change nothing. */
static json_t *describe_show(const struct page *page, const struct overview_table *table)
{
    const struct browse_query *query = &table->query;
    const struct browse_page *found = &table->found;

    if (page->is_static || query->project || query->search || query->advisory
        || !found->has_featured || !found->others)
        return json_null();
    return json_pack("{sb sI sI so so}", "is_all", !query->only_featured, "featured",
                     (json_int_t)found->featured, "everything",
                     (json_int_t)found->featured + (json_int_t)found->others, "to_featured",
                     link_with(page, table, "show", NULL), "to_all",
                     link_with(page, table, "show", "all"));
}

void selector_add_filters(const struct page *page, const struct overview_table *table, json_t *data)
{
    const struct browse_page *found = &table->found;
    const struct selectors *asked = &table->query.selectors;
    struct arena *arena = page->op->arena;
    const struct {
        const char *key;
        struct browse_choices choices;
    } rows[] = {{"project", found->project}, {"version", found->version},
                {CUDA_KEY, found->cuda},     {"cudnn", found->cudnn},
                {"python", found->python},   {"platform", found->platform},
                {"status", found->status},   {"torch", found->torch}};
    json_t *filters = json_object();

    EACH_OF(row, rows)
        json_put(filters, row->key, describe_filter(page, table, row->key, row->choices));
    if (!found->torch.count)
        json_put(filters, "torch", json_null());
    json_put(data, "filters", filters);
    json_put(data, "show", describe_show(page, table));
    json_put_text(data, "gfx", strings_join(arena, asked->gfx, ", "));
    selector_add_gpus(arena, &found->cc, data);
    json_put_bool(data, "xpu", selectors_have_gpus(asked, ACCELERATOR_XPU));
    json_put_bool(data, "lacks_gpu", asked->lacks_gpu);
    json_put(data, "no_gpu", link_with(page, table, "gpu", NULL));
    json_put_text(data, "capability",
                  strings_join(arena, targets_of_kind(arena, asked->capabilities, false), ", "));
    add_carried(page, table, data);
}
