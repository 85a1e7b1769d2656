/* Compiler attributes and array helpers that every layer uses. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define ON_EXIT(function) __attribute__((cleanup(function)))

/* Within a function like printf, calls one like vprintf: function(…, format, va_list). */
#define PASS_FORMAT(format, function, ...)                                                         \
    do {                                                                                           \
        va_list passed;                                                                            \
        va_start(passed, format);                                                                  \
        function(__VA_ARGS__ __VA_OPT__(, ) format, passed);                                       \
        va_end(passed);                                                                            \
    } while (0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator. */

/* Points `item` at each element of a C array. */
#define EACH_OF(item, array)                                                                       \
    for (__typeof__(&(array)[0]) item = (array); item < (array) + COUNT_OF(array); item++)

/* The body of a list, as in `struct builds LIST_OF(struct build);`. */
#define LIST_OF(type)                                                                              \
    {                                                                                              \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Points `item` at each element of a struct that has `items` and `count`. */
#define EACH(item, list)                                                                           \
    for (__typeof__((list).items[0]) *item = (list).items;                                         \
         item && item < (list).items + (list).count; item++)

/* qsort and bsearch, which must not be given an empty list. */
#define SORT(list, compare)                                                                        \
    ((list).count ? qsort((list).items, (list).count, ITEM_SIZE(list), compare) : (void)0)
#define SEARCH(list, key, compare)                                                                 \
    ((list).count ? bsearch(key, (list).items, (list).count, ITEM_SIZE(list), compare) : NULL)
#define ITEM_SIZE(list) sizeof(__typeof__(*(list).items))

/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
