#include "base/shortlist.h"

#include <string.h>

static char *item_at(const struct shortlist *list, size_t position)
{
    return list->items + position * list->item_size;
}

void shortlist_offer(struct shortlist *list, const void *item)
{
    if (!list->most
        || (list->was_cut
            && list->compare(item, item_at(list, list->most - 1), list->context) >= 0))
        return;
    if (!list->was_cut)
        list->items = arena_grow(list->arena, list->items, list->count, list->item_size);
    memcpy(item_at(list, list->count++), item, list->item_size);
    if (list->count / 2 == list->most) {
        shortlist_finish(list);
        list->was_cut = true;
    }
}

void *shortlist_finish(struct shortlist *list)
{
    if (list->count)
        qsort_r(list->items, list->count, list->item_size, list->compare, list->context);
    if (list->count > list->most)
        list->count = list->most;
    return list->items;
}
