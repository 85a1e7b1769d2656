#include "pages/facts_shown.h"

#include "compat/fit.h"
#include "compat/gpu.h"

/* In the order to show, with the labels of both. */
static struct strings keys_of(struct arena *arena, struct facts one, struct facts other)
{
    struct facts both[] = {one, other};
    struct strings keys = {0};

    EACH(kind, fact_table)
        if (fact_is_shown(kind))
            PUSH(arena, keys, kind->key);
    EACH_OF(facts, both)
        EACH(fact, *facts)
            if (text_starts(fact->key, LABEL_PREFIX))
                strings_add(arena, &keys, fact->key);
    return keys;
}

static json_t *fact_row(struct arena *arena, const char *key, const struct fact *fact)
{
    const char *label = text_after(key, LABEL_PREFIX), *term = NULL, *value = NULL;

    if (fact && !*fact->value)
        term = text_equal(key, "torch_requires") ? "any-version" : "none";
    else if (fact && text_is_one_of(key, "accelerator accelerators brings compiles without_gpu")
             && text_is_one_of(fact->value, "none cuda cudnn rocm xpu cuda,cudnn cuda,rocm yes no"))
        term = text_replace(arena, text_equal(fact->value, "none") ? "cpu" : fact->value, ",", "-");
    if (fact && label)
        value = fact->value;
    else if (fact && !term)
        value = text_replace(arena, fact->value, ",", ", ");
    return json_pack("{ss ss? so ss? sb}", "key", key, "label", label, "value", json_text(value),
                     "term", term, "known", fact != NULL);
}

json_t *facts_shown_rows(const char *language, const struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings keys = keys_of(&scratch, package->facts, (struct facts){0});
    bool is_cuda = facts_accelerator(package->facts) == ACCELERATOR_CUDA;
    json_t *rows = json_array();

    EACH_STRING(key, keys) {
        const struct fact *fact = facts_find(package->facts, key);
        if (!fact
            && !(text_equal(key, "accelerator")
                 || (is_cuda && fact_kind_of(key)->maker == ACCELERATOR_CUDA)))
            continue;
        json_t *row = fact_row(&scratch, key, fact);
        json_put(row, "source", message_json(language, fact ? fact->source : NULL));
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *facts_shown_differences(struct facts ours, struct facts theirs)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings keys = keys_of(&scratch, ours, theirs);
    json_t *differences = json_array();

    EACH_STRING(key, keys)
        if (fact_kind_of(key)->tells_twins
            && !text_equal(facts_get(ours, key), facts_get(theirs, key)))
            json_push(differences, "{ss ss? so so}", "key", key, "label",
                      text_after(key, LABEL_PREFIX), "ours",
                      fact_row(&scratch, key, facts_find(ours, key)), "theirs",
                      fact_row(&scratch, key, facts_find(theirs, key)));
    return differences;
}

static enum verdict verdict_on(struct arena *arena, const struct package *package,
                               struct siblings siblings, const char *capability)
{
    struct selectors gpu = {0};

    return selectors_add(arena, &gpu, "cc", capability, ERROR_IGNORED)
               ? fit_judge(arena, &gpu, package, siblings).verdict
               : VERDICT_UNKNOWN;
}

json_t *facts_shown_gpus(const struct package *package, struct torch_builds torches)
{
    AUTO_ARENA struct arena scratch = {0};
    struct gpu_groups groups = gpu_all(&scratch);
    struct strings failing = {0};

    if (!facts_serve(package->facts, ACCELERATOR_CUDA)
        || (!facts_get(package->facts, "sass") && !facts_get(package->facts, "ptx")
            && !facts_get(package->facts, "compiles")))
        return json_null();

    json_t *running = json_array();
    EACH(group, groups) {
        enum verdict verdict =
            verdict_on(&scratch, package, (struct siblings){.torches = torches}, group->capability);
        if (verdict == VERDICT_NO)
            PUSH(&scratch, failing, group->capability);
        else
            json_push(running, "{ss ss sI ss}", "cc", group->capability, "verdict",
                      verdict_name(verdict), "count", (json_int_t)group->names.count, "names",
                      strings_join(&scratch, group->names, ", "));
    }
    return json_pack("{so ss}", "running", running, "failing",
                     strings_join(&scratch, failing, ", "));
}
