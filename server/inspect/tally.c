#include "inspect/tally.h"

#include "base/utf8.h"

void tally_add(struct arena *arena, struct tally *tally, const char *text)
{
    if (tally->count++)
        return;

    char *first = text_format(arena, "%.400s", text);
    utf8_make_printable(first);
    tally->first = first;
}

const char *tally_message(struct arena *arena, struct tally tally)
{
    return tally.count > 1
               ? SAY(arena, "part.and-more", tally.first, PRINTED("%zu", tally.count - 1))
               : tally.first;
}

void tally_warn(struct arena *arena, struct tally tally, const char *kind, struct strings *warnings)
{
    if (tally.count)
        PUSH(arena, *warnings, SAY(arena, kind, tally_message(arena, tally)));
}
