#include "pkg/kernels.h"

/* The fact's text is "[MARK ]COUNT:TARGETS … [special:TARGETS] [packed:TARGETS] [ptx:CUDA]". */
#define VENDOR_MARK "vendor"
#define SPECIAL_MARK "only-special"

void kernels_add(struct arena *arena, struct kernels *kernels, struct targets targets,
                 int64_t containers)
{
    struct kernel_group added = {.containers = containers};

    EACH(group, *kernels) {
        if (targets_equal(group->targets, targets)) {
            group->containers += containers;
            return;
        }
    }
    PUSH_ALL(arena, added.targets, targets);
    PUSH(arena, *kernels, added);
}

int64_t kernels_containers(struct kernels kernels)
{
    int64_t total = 0;

    EACH(group, kernels)
        total += group->containers;
    return total;
}

static int64_t containers_with(struct kernels kernels, struct target target)
{
    int64_t total = 0;

    EACH(group, kernels)
        total += targets_contain(group->targets, target) ? group->containers : 0;
    return total;
}

struct targets kernels_common_targets(struct arena *arena, struct kernels kernels,
                                      int64_t containers)
{
    struct targets all = {0}, common = {0};

    EACH(group, kernels)
        EACH(target, group->targets)
            targets_add(arena, &all, *target);
    EACH(target, all)
        if (containers_with(kernels, *target) > containers)
            PUSH(arena, common, *target);
    return common;
}

void kernels_state_targets(struct arena *arena, struct facts *facts, struct targets targets,
                           const char *source)
{
    struct strings sass = targets_of_kind(arena, targets, false),
                   ptx = targets_of_kind(arena, targets, true);

    facts_set(arena, facts, (struct fact){"sass", strings_join(arena, sass, ","), source});
    facts_set(arena, facts, (struct fact){"ptx", strings_join(arena, ptx, ","), source});
}

const char *kernels_text(struct arena *arena, struct kernels kernels)
{
    struct strings words = {0};

    if (kernels.vendor_only)
        PUSH(arena, words, VENDOR_MARK);
    else if (kernels.special_only)
        PUSH(arena, words, SPECIAL_MARK);
    EACH(group, kernels)
        PUSH_FORMAT(arena, words, "%lld:%s", (long long)group->containers,
                    targets_text(arena, group->targets));
    if (kernels.special.count)
        PUSH_FORMAT(arena, words, "special:%s", targets_text(arena, kernels.special));
    if (kernels.packed.count)
        PUSH_FORMAT(arena, words, "packed:%s", targets_text(arena, kernels.packed));
    if (kernels.ptx_cuda.count)
        PUSH_FORMAT(arena, words, "ptx:%s", dotted_text(arena, kernels.ptx_cuda));
    return strings_join(arena, words, " ");
}

static struct kernels parse_groups(struct arena *arena, const char *text)
{
    struct kernels kernels = {.vendor_only = text_starts(text, VENDOR_MARK),
                              .special_only = text_starts(text, SPECIAL_MARK)};

    EACH_PIECE(word, arena, text, " ") {
        struct strings halves = text_fields(arena, word, ':');
        struct kernel_group group = {0};
        struct error ignored;
        if (halves.count == 2 && text_equal(halves.items[0], "ptx"))
            kernels.ptx_cuda = dotted_parse(halves.items[1]);
        else if (halves.count != 2
                 || !targets_parse(arena, halves.items[1], &group.targets, &ignored))
            continue;
        else if (text_equal(halves.items[0], "special"))
            kernels.special = group.targets;
        else if (text_equal(halves.items[0], "packed"))
            kernels.packed = group.targets;
        else if (text_to_number(halves.items[0], &group.containers))
            PUSH(arena, kernels, group);
    }
    return kernels;
}

struct kernels kernels_of(struct arena *arena, struct facts facts)
{
    const char *counted = facts_get(facts, "kernels");
    if (counted)
        return parse_groups(arena, counted);

    struct strings sass = facts_list(arena, facts, "sass"), ptx = facts_list(arena, facts, "ptx");
    struct kernel_group group = {.containers = 1};
    struct kernels kernels = {0};
    bool sound = sass.count || ptx.count;

    EACH_STRING(capability, sass)
        sound &= targets_add_word(arena, capability, &group.targets);
    EACH_STRING(capability, ptx)
        sound &=
            targets_add_word(arena, text_format(arena, "compute_%s", capability), &group.targets);
    if (sound)
        PUSH(arena, kernels, group);
    return kernels;
}

const char *kernels_shape(const char *fact)
{
    return strchr(fact, ' ') || text_starts(fact, "0:") ? fact : fact + strspn(fact, DIGITS);
}
