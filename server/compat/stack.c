#include "compat/stack.h"

#include "compat/judge.h"
#include "compat/torch_table.h"
#include "pkg/metadata.h"

struct platform stack_platform_of(const struct selectors *machine)
{
    return judge_machine_for(machine, (struct platform){.system = SYSTEM_ANY});
}

struct marker_world stack_world_of(const struct selectors *machine, const char *extras)
{
    return (struct marker_world){stack_platform_of(machine), machine->python, extras};
}

/* What the selectors leave open, the wheel's own tags may tell. */
static struct marker_world world_of(const struct filename *name, const char *extras,
                                    const struct selectors *machine)
{
    struct marker_world world = stack_world_of(machine, extras);
    struct platform own = platform_parse(name->platform.count ? name->platform.items[0] : "any");
    struct python python;

    if (own.system != SYSTEM_ANY && __builtin_popcount(own.arches) == 1
        && (world.platform.system == SYSTEM_ANY || __builtin_popcount(world.platform.arches) != 1))
        world.platform = own;
    if (!world.python.version.count && name->abi.count == 1 && text_starts(name->abi.items[0], "cp")
        && python_parse(name->abi.items[0], &python))
        world.python = python;
    return world;
}

/* Dependencies are compared pair by pair, for anybody who asks. */
static bool has_room(struct dependencies found, const struct requirement *line)
{
    enum { MAX_DEPENDENCIES = 300, MAX_ON_ONE_PROJECT = 3, MAX_SPECIFIER_SIZE = 100 };
    size_t alike = 0;

    EACH(dependency, found)
        alike += text_equal(dependency->project, line->project);
    return found.count < MAX_DEPENDENCIES && alike < MAX_ON_ONE_PROJECT
           && strlen(line->specifier) <= MAX_SPECIFIER_SIZE;
}

struct dependencies stack_dependencies(struct arena *arena, const struct package *package,
                                       const char *extras, const struct selectors *machine,
                                       bool takes_all)
{
    struct marker_world world = world_of(&package->name, extras, machine);
    struct dependencies found = {0};
    struct requirement line;
    struct specifier versions;

    EACH_STRING(text, package->requires_dist) {
        if (!requirement_parse(arena, text, &line) || !(takes_all || has_room(found, &line)))
            continue;
        if (!*line.extras && text_equal(line.project, package->name.project))
            continue;
        if (marker_answer(line.marker, world) <= (takes_all ? ANSWER_UNKNOWN : ANSWER_YES)
            && specifier_parse(arena, line.specifier, &versions))
            PUSH(arena, found, {line.project, line.extras, line.specifier, versions});
    }
    return found;
}

static const char *title_of(struct arena *arena, const struct stack_part *part)
{
    const struct filename *name = &part->package->name;

    return text_format(arena, "%s %s", name->project, version_text(arena, &name->version));
}

static const char *objection_by_dependencies(struct arena *arena, const struct stack_part *one,
                                             const struct stack_part *other)
{
    const struct filename *name = &other->package->name;

    EACH(own, one->dependencies) {
        if (text_equal(own->project, name->project)
            && !specifier_admits(&own->versions, &name->version))
            return SAY(arena, "conflict.version", title_of(arena, one), own->project,
                       own->specifier, version_text(arena, &name->version));
        EACH(rival, other->dependencies)
            if (text_equal(own->project, rival->project)
                && !specifiers_meet(&own->versions, &rival->versions))
                return SAY(arena, "conflict.pins", title_of(arena, one), own->project,
                           own->specifier, title_of(arena, other), rival->specifier);
    }
    return NULL;
}

static bool labels_differ(struct facts one, struct facts other, const char *key)
{
    return facts_get(one, key) && facts_get(other, key)
           && !fact_values_agree(key, facts_get(one, key), facts_get(other, key));
}

/* This matters where the torch is not known, or only by its release. */
static bool need_other_torches(const struct package *one, const struct package *other)
{
    struct channel left = torch_channel_of(one->facts, ACCELERATOR_UNKNOWN),
                   right = torch_channel_of(other->facts, ACCELERATOR_UNKNOWN);

    if (!torch_is_extension(one) || !torch_is_extension(other))
        return false;
    left.version = dotted_cut(left.version, 1);
    return labels_differ(one->facts, other->facts, TORCH_LABEL)
           || labels_differ(one->facts, other->facts, TORCH_ABI_LABEL)
           || (left.version.count && right.version.count && !channels_agree(left, right));
}

const char *stack_objection(struct arena *arena, const struct stack_part *one,
                            const struct stack_part *other, bool as_pip)
{
    const struct filename *left = &one->package->name, *right = &other->package->name;

    if (!as_pip
        && !(platform_tags_overlap(left->platform, right->platform)
             && python_tags_overlap(left->python, left->abi, right->python, right->abi)))
        return SAY(arena, "conflict.tags", title_of(arena, one), title_of(arena, other));

    const char *objection = objection_by_dependencies(arena, one, other);
    objection = objection ? objection : objection_by_dependencies(arena, other, one);
    if (!objection && !as_pip && need_other_torches(one->package, other->package))
        return SAY(arena, "conflict.other-torches", title_of(arena, one), title_of(arena, other));
    return objection;
}

bool stack_is_chosen_for(const struct package *package)
{
    return facts_serve_gpu(package->facts) || torch_is_extension(package);
}

const char *stack_torch_of(struct arena *arena, const struct package *torch)
{
    struct channel channel = torch_channel_of(torch->facts, ACCELERATOR_UNKNOWN);
    const char *version = version_text(arena, &torch->name.version);
    /* One without binaries is no build for the CPU. */
    bool is_told = channel.version.count == 2 || channel.accelerator == ACCELERATOR_XPU
                   || (channel.accelerator == ACCELERATOR_NONE
                       && !facts_say(torch->facts, "binaries", "none"));

    return torch->name.version.local || !is_told
               ? version
               : text_format(arena, "%s+%s", version, channel_text(arena, channel));
}

static int newest_first(const void *left, const void *right)
{
    const struct torch_row *one = left, *other = right;
    int order = dotted_compare(other->release, one->release);

    return order ? order : dotted_compare_padded(other->channel.version, one->channel.version);
}

struct stack_packages stack_torches_on_pypi(struct arena *arena, const struct selectors *machine)
{
    struct strings platform = torch_table_platform_for(stack_platform_of(machine));
    struct torch_rows rows =
        torch_table_rows(arena, platform_tags_reach(platform), (struct dotted){0});
    struct stack_packages torches = {0};
    struct package torch;

    SORT(rows, newest_first);
    EACH(row, rows)
        if (row->is_on_pypi && torch_table_package(arena, row, &torch)
            && fit_judge(arena, machine, &torch, (struct siblings){0}).verdict != VERDICT_NO)
            PUSH(arena, torches, torch);
    return torches;
}

bool stack_torch_may_run(struct arena *arena, const struct selectors *machine,
                         struct torch_builds hosted)
{
    struct package any_extension = {.name.platform =
                                        torch_table_platform_for(stack_platform_of(machine))};
    struct judge judge = {arena, machine, &any_extension, {.torches = hosted}, .group = GROUP_GPU};

    if (machine->capabilities.count)
        judge_torch_on_gpus(&judge);
    return judge.fit.verdict != VERDICT_NO;
}
