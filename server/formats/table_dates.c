/* Dates as people and spreadsheets spell them. 01/08/2018 has a meaning only once other dates of
 * its table, such as 13/08/2018, show the order of the parts. */
#include "base/date.h"
#include "formats/table_cells.h"

struct date_parts {
    struct strings numbers; /* a month's name is not among them */
    const char *month;      /* as a number, if it was named */
};

static const char *month_named(struct arena *arena, const char *word)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};

    EACH_OF(month, months)
        if (strlen(word) >= 3 && text_starts(*month, word))
            return text_format(arena, "%d", (int)(month - months) + 1);
    return NULL;
}

/* Weekdays, "th", 年月日 and a time of day fall away. */
static struct date_parts split_date(struct arena *arena, const char *text)
{
    struct date_parts parts = {0};

    for (const char *at = text_lower(arena, text); *at;) {
        size_t digits = strspn(at, DIGITS), letters = strspn(at, LOWER_CASE);
        if (digits && at[digits] == ':') {
            at += strspn(at, DIGITS ":.+-");
            continue;
        }
        if (digits)
            PUSH(arena, parts.numbers, text_slice(arena, at, digits));
        else if (letters && !parts.month)
            parts.month = month_named(arena, text_slice(arena, at, letters));
        at += digits + letters ? digits + letters : 1;
    }
    return parts;
}

/* NULL if there is no such day. A year of two digits is never one in the future. */
static const char *make_date(struct arena *arena, const char *year, const char *month,
                             const char *day)
{
    bool short_year = strlen(year) == 2;

    if (!short_year && strlen(year) != 4)
        return NULL;
    const char *date = date_parse(
        arena, text_format(arena, "%s%s-%s-%s", short_year ? "20" : "", year, month, day));
    return date && short_year && strcmp(date, date_today(arena)) > 0 ? NULL : date;
}

static const char *read_in_order(struct arena *arena, struct date_parts parts, unsigned order)
{
    const char **number = parts.numbers.items;

    if (parts.numbers.count != (parts.month ? 2U : 3U))
        return NULL;
    if (parts.month)
        return strlen(number[0]) == 4 ? make_date(arena, number[0], parts.month, number[1])
                                      : make_date(arena, number[1], parts.month, number[0]);
    if (order == DATE_YMD || strlen(number[0]) == 4)
        return make_date(arena, number[0], number[1], number[2]);
    return order == DATE_DMY ? make_date(arena, number[2], number[1], number[0])
                             : make_date(arena, number[2], number[0], number[1]);
}

unsigned table_date_orders(struct arena *arena, const char *text)
{
    struct date_parts parts = split_date(arena, text);
    unsigned orders = 0;

    for (unsigned order = DATE_DMY; order <= DATE_YMD; order <<= 1)
        orders |= read_in_order(arena, parts, order) ? order : 0;
    return orders ? orders : DATE_ANY_ORDER;
}

bool table_date_parse(struct arena *arena, const char *text, unsigned orders, const char **date,
                      struct error *err)
{
    struct date_parts parts = split_date(arena, text);
    const char *plain = date_parse(arena, text);
    struct strings meanings = {0};

    /* A table that mixes orders says nothing about any one date. */
    for (unsigned order = DATE_DMY; order <= DATE_YMD; order <<= 1) {
        const char *meaning = plain ? plain : read_in_order(arena, parts, order);
        if (meaning && (!orders || orders & order))
            strings_add(arena, &meanings, meaning);
    }
    if (!meanings.count)
        return FAIL(err, ERROR_INVALID, "'%.60s' is not a date; write it as YYYY-MM-DD", text);
    if (meanings.count > 1)
        return FAIL(err, ERROR_INVALID,
                    "the date '%.60s' is ambiguous (%s); write it as YYYY-MM-DD", text,
                    strings_join(arena, meanings, " or "));
    *date = meanings.items[0];
    return true;
}
