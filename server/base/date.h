/* Dates and times as ISO 8601 text, in UTC. */
#pragma once

#include "base/arena.h"

/* 2018-08-01T00:00:00Z */
const char *date_now(struct arena *arena);

/* 2018-08-01 */
const char *date_today(struct arena *arena);

/* Reads a date that starts with its year (2018-08-01, 2018/8/1, 2018.08.01, 20180801), perhaps
 * followed by a time. Returns it as 2018-08-01, or NULL if there is no such day. */
const char *date_parse(struct arena *arena, const char *text);

/* Seconds since 1970, as date_now writes them. */
const char *date_at(struct arena *arena, int64_t seconds);
/* Reads a time such as 2018-08-01T10:00:00.123456+02:00. Returns it in UTC, with its fraction. */
const char *date_parse_time(struct arena *arena, const char *text);
/* The seconds of a span such as 90s or 30d; 0 if it is none. */
int64_t date_parse_span(const char *text);
/* A time to come, from a span (90s, 12h, 30d, 2w, 1y) or a date, which means that day's start. NULL
 * otherwise. */
const char *date_parse_deadline(struct arena *arena, const char *text);

/* A steady clock for intervals, from an arbitrary start. */
int64_t date_microseconds(void);
int64_t date_milliseconds(void);
/* The calendar's clock. */
int64_t date_milliseconds_since_1970(void);
