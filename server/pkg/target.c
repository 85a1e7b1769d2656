#include "pkg/target.h"

#include <ctype.h>

#include "base/message.h"

/* A bare "12" means 12.0 to some and 1.2 to others. */
enum { SMALLEST = 10, SMALLEST_BARE = 20, LARGEST = 999 };

static int compare_targets(struct target left, struct target right)
{
    if (left.ptx != right.ptx)
        return COMPARE(left.ptx, right.ptx);
    if (left.capability != right.capability)
        return COMPARE(left.capability, right.capability);
    return COMPARE(left.suffix, right.suffix);
}

bool targets_contain(struct targets targets, struct target target)
{
    EACH(item, targets)
        if (compare_targets(*item, target) == 0)
            return true;
    return false;
}

bool targets_equal(struct targets left, struct targets right)
{
    if (left.count != right.count)
        return false;
    for (size_t i = 0; i < left.count; i++)
        if (compare_targets(left.items[i], right.items[i]) != 0)
            return false;
    return true;
}

void targets_add(struct arena *arena, struct targets *targets, struct target target)
{
    if (targets_contain(*targets, target))
        return;
    PUSH(arena, *targets, target);
    struct target *at = &targets->items[targets->count - 1];
    for (; at > targets->items && compare_targets(at[-1], target) > 0; at--)
        at[0] = at[-1];
    *at = target;
}

bool targets_add_word(struct arena *arena, const char *word, struct targets *targets)
{
    size_t letters = 0;
    while (islower((unsigned char)word[letters]))
        letters++;
    const char *prefix = text_slice(arena, word, letters);
    const char *rest;
    struct dotted number = dotted_prefix(word + letters + strspn(word + letters, "_-"), &rest);
    struct target target = {.ptx = text_equal(prefix, "compute"), .capability = number.part[0]};

    if ((letters && !text_is_one_of(prefix, "sm compute cc")) || number.count > 2
        || number.part[1] > 9)
        return false;
    if (number.count == 2)
        target.capability = target_capability_of(number);
    if (*rest == 'a' || *rest == 'f')
        target.suffix = *rest++;
    if (target.capability < (number.count == 1 ? SMALLEST_BARE : SMALLEST)
        || target.capability > LARGEST || (*rest && !text_equal(rest, "+ptx")))
        return false;
    targets_add(arena, targets, target);
    if (*rest) {
        target.ptx = true;
        targets_add(arena, targets, target);
    }
    return true;
}

bool targets_parse(struct arena *arena, const char *text, struct targets *targets,
                   struct error *err)
{
    enum { MAX_TARGETS = 128 };
    /* A query string turns the plus of "8.6+PTX" into a space. */
    const char *lower = text_replace(arena, text_lower(arena, text), " ptx", "+ptx");
    struct strings words = text_split(arena, lower, ",;" WHITE_SPACE);

    /* A word with PTX is two targets, and targets_text writes it as two. */
    size_t count = words.count;
    EACH_STRING(word, words)
        count += text_ends(word, "+ptx");
    if (!count || count > MAX_TARGETS)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.many-targets", PRINTED("%d", MAX_TARGETS));
    EACH_STRING(word, words)
        if (!targets_add_word(arena, word, targets))
            return FAIL_SAYING(err, ERROR_INVALID, "refusal.capability", PRINTED("%.40s", word));
    return true;
}

const char *target_capability_text(struct arena *arena, int capability)
{
    return text_format(arena, "%d.%d", capability / 10, capability % 10);
}

struct strings targets_of_kind(struct arena *arena, struct targets targets, bool ptx)
{
    struct strings names = {0};

    EACH(target, targets)
        if (target->ptx == ptx)
            PUSH_FORMAT(arena, names, "%s%.1s", target_capability_text(arena, target->capability),
                        &target->suffix);
    return names;
}

const char *targets_text(struct arena *arena, struct targets targets)
{
    struct strings names = {0};

    EACH(target, targets) {
        const char *number = target->capability < SMALLEST_BARE
                                 ? target_capability_text(arena, target->capability)
                                 : text_format(arena, "%d", target->capability);
        PUSH_FORMAT(arena, names, "%s_%s%.1s", target->ptx ? "compute" : "sm", number,
                    &target->suffix);
    }
    return strings_join(arena, names, ",");
}

int target_capability_of(struct dotted number)
{
    return 10 * number.part[0] + number.part[1];
}
