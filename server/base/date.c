#include "base/date.h"

#include <time.h>

#include "base/text.h"

static const char *format_time(struct arena *arena, time_t when, bool with_time)
{
    char text[32];
    struct tm parts;

    gmtime_r(&when, &parts);
    strftime(text, sizeof text, with_time ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%d", &parts);
    return text_copy(arena, text);
}

const char *date_now(struct arena *arena)
{
    return format_time(arena, time(NULL), true);
}

const char *date_today(struct arena *arena)
{
    return format_time(arena, time(NULL), false);
}

const char *date_parse(struct arena *arena, const char *text)
{
    static const char *const spellings[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"};
    size_t digits = strspn(text, DIGITS);

    if (digits != 4 && digits != 8)
        return NULL;
    EACH_OF(spelling, spellings) {
        struct tm parts = {0};
        const char *rest = strptime(text, *spelling, &parts);
        if (!rest || (*rest && *rest != 'T' && *rest != ' ') || parts.tm_year < 70)
            continue;
        /* timegm moves a day that the month lacks into the next month. */
        int day = parts.tm_mday;
        time_t when = timegm(&parts);
        return parts.tm_mday == day ? format_time(arena, when, false) : NULL;
    }
    return NULL;
}

const char *date_at(struct arena *arena, int64_t seconds)
{
    return format_time(arena, seconds, true);
}

const char *date_parse_time(struct arena *arena, const char *text)
{
    enum { MOST_DIGITS = 6 };
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);

    if (!rest || parts.tm_year < 70)
        return NULL;
    int digits = *rest == '.' ? (int)strspn(rest + 1, DIGITS) : 0;
    const char *zone = rest + digits + (digits > 0);
    if (*zone && !text_equal(strptime(zone, "%z", &parts), ""))
        return NULL;
    long offset = parts.tm_gmtoff;
    const char *whole = date_at(arena, timegm(&parts) - offset);
    return text_format(arena, "%.19s%.*sZ", whole,
                       (digits < MOST_DIGITS ? digits : MOST_DIGITS) + (digits > 0), rest);
}

int64_t date_parse_span(const char *text)
{
    enum { DAY = 86400, YEAR = 365 * DAY, MOST_YEARS = 1000 };
    /* No "m", which could mean minutes or months. */
    static const struct {
        const char *names;
        int64_t seconds;
    } units[] = {
        {"s sec second seconds", 1}, {"min minute minutes", 60},         {"h hour hours", 3600},
        {"d day days", DAY},         {"w week weeks", (int64_t)7 * DAY}, {"y year years", YEAR}};
    AUTO_ARENA struct arena scratch = {0};
    size_t digits = strspn(text, DIGITS);
    const char *name = text_lower(&scratch, text_trim(&scratch, text + digits));
    int64_t amount;

    EACH_OF(unit, units)
        if (text_is_one_of(name, unit->names)
            && text_to_number(text_slice(&scratch, text, digits), &amount)
            && amount <= (int64_t)MOST_YEARS * YEAR / unit->seconds)
            return amount * unit->seconds;
    return 0;
}

const char *date_parse_deadline(struct arena *arena, const char *text)
{
    const char *day = strchr(text, ':') ? NULL : date_parse(arena, text);
    int64_t span = date_parse_span(text);

    if (day)
        return strcmp(day, date_today(arena)) > 0 ? text_format(arena, "%sT00:00:00Z", day) : NULL;
    return span ? date_at(arena, time(NULL) + span) : NULL;
}

int64_t date_microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t date_milliseconds(void)
{
    return date_microseconds() / 1000;
}

int64_t date_milliseconds_since_1970(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
