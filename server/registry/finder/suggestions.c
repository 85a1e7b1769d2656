#include "registry/finder/suggestions.h"

#include "compat/cuda_rules.h"
#include "compat/reference.h"

enum { MAX_SUGGESTIONS = 3 };

static const char *fact_of(const struct package *package, const char *key)
{
    const char *value = facts_get(package->facts, key);

    return value ? value : SAID("part.other-version");
}

static const char *use_python(struct arena *arena, const struct package *package)
{
    const char *tag = package->name.python.items[0];
    struct python python;

    if (!python_parse(tag, &python) || text_starts(tag, "py"))
        return SAY(arena, "change.python",
                   package->requires_python ? package->requires_python : tag);
    return SAY(arena, "change.python-abi", dotted_text(arena, python.version),
               package->name.abi.items[0]);
}

static const char *update_driver(struct arena *arena, const struct package *package)
{
    const char *cuda = fact_of(package, "cuda");
    const char *oldest =
        cuda_oldest_driver(dotted_parse(cuda), platform_tags_system(package->name.platform));

    return oldest ? SAY(arena, "change.driver-to", cuda, oldest)
                  : SAY(arena, "change.driver", cuda);
}

static const char *install_toolkit(struct arena *arena, const struct package *package)
{
    return SAY(arena, "change.toolkit", fact_of(package, "cuda"));
}

static const char *install_cudnn(struct arena *arena, const struct package *package)
{
    return SAY(arena, "change.cudnn", fact_of(package, "cudnn"));
}

static const char *change_torch(struct arena *arena, const struct package *package)
{
    return SAY(arena, "change.torch", fact_of(package, LABEL_PREFIX "torch"));
}

/* What a user can change without another machine, easiest first. */
static const struct {
    const char *keys;
    const char *(*say)(struct arena *arena, const struct package *package);
} changes[] = {
    {"python abi", use_python},        {"label.torch label.cxx11abi", change_torch},
    {"cudnn", install_cudnn},          {"driver driver_cuda", update_driver},
    {"toolkit cuda", install_toolkit},
};

/* `set` has a bit for each change. */
static bool selectors_after(struct arena *arena, const struct selectors *machine, unsigned set,
                            struct selectors *changed, struct error *err)
{
    struct pairs rest = machine->given;

    for (size_t i = 0; i < COUNT_OF(changes); i++)
        rest = set & 1U << i ? pairs_without(arena, rest, changes[i].keys) : rest;
    *changed = (struct selectors){0};
    return selectors_add_query(arena, changed, rest, err);
}

static bool try_changes(struct snapshot *snapshot, const struct selectors *machine, unsigned set,
                        struct entries stable, struct strings *suggestions)
{
    struct arena *arena = snapshot->op->arena;
    struct selectors changed;

    if (!selectors_after(arena, machine, set, &changed, snapshot->op->err))
        return false;
    EACH(candidate, stable) {
        AUTO_ARENA struct arena scratch = {0};
        const struct package *package = &candidate->build->package;
        struct strings steps = {0};
        struct entry entry;
        if (!snapshot_judge(snapshot, &scratch, &changed, candidate->build, &entry))
            return false;
        if (entry.fit.verdict == VERDICT_NO)
            continue;
        for (size_t i = 0; i < COUNT_OF(changes); i++)
            if (set & 1U << i)
                PUSH(arena, steps, changes[i].say(arena, package));
        PUSH(arena, *suggestions,
             SAY(arena, "suggestion.changes", package->name.project,
                 version_text(arena, &package->name.version),
                 message_make(arena, "join.and", steps)));
        break;
    }
    return true;
}

/* The first and the last CUDA whose compiler has all the machine's GPUs. */
static const char *cuda_range(struct arena *arena, struct targets gpus)
{
    const char *first = NULL, *last = NULL;

    EACH(row, *reference_table(REFERENCE_CUDA)) {
        bool has_all = true;
        EACH(gpu, gpus) {
            struct dotted capability = dotted_parse(target_capability_text(arena, gpu->capability));
            has_all &= dotted_compare(capability, dotted_parse(pairs_get(*row, "min_cc"))) >= 0
                       && dotted_compare(capability, dotted_parse(pairs_get(*row, "max_cc"))) <= 0;
        }
        last = has_all ? pairs_get(*row, "cuda") : last;
        first = first ? first : last;
    }
    return first ? SAY(arena, "suggestion.cuda-range", first, last) : NULL;
}

static const char *build_it(struct arena *arena, const struct selectors *machine)
{
    struct strings capabilities = targets_of_kind(arena, machine->capabilities, false);

    if (!capabilities.count)
        return SAID("suggestion.build");
    return SAY(arena, "join.sentences",
               SAY(arena, "suggestion.build-for", strings_join(arena, capabilities, ","),
                   strings_join(arena, capabilities, ";")),
               cuda_range(arena, machine->capabilities));
}

bool suggestions_find(struct snapshot *snapshot, const struct selectors *machine,
                      struct entries stable, struct strings *suggestions)
{
    *suggestions = (struct strings){0};
    for (int size = 1; size <= (int)COUNT_OF(changes) && !suggestions->count; size++)
        for (unsigned set = 1;
             set < 1U << COUNT_OF(changes) && suggestions->count < MAX_SUGGESTIONS; set++)
            if (__builtin_popcount(set) == size
                && !try_changes(snapshot, machine, set, stable, suggestions))
                return false;
    if (!suggestions->count)
        PUSH(snapshot->op->arena, *suggestions, build_it(snapshot->op->arena, machine));
    return true;
}
