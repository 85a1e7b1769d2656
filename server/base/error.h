/* The one error shape: a fallible function returns false and fills a struct error. */
#pragma once

#include "base/macros.h"

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,
    ERROR_UNAUTHENTICATED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_METHOD,
    ERROR_NOT_ACCEPTABLE,
    ERROR_CONFLICT,
    ERROR_GONE,
    ERROR_TOO_LARGE,
    ERROR_RANGE,
    ERROR_UNTRUSTED,
    ERROR_UNAVAILABLE,
    ERROR_NO_SPACE,
    ERROR_INTERNAL, /* its message is for the log or the operator, never for a client */
};

struct error {
    enum error_kind kind;
    char message[1024]; /* valid UTF-8 on one line, naming the cause and the cure */
    char said[1024];    /* the same as message.h has it, to be worded in any language */
};

/* For a failure whose cause nobody reads. It lasts for the enclosing block. */
#define ERROR_IGNORED (&(struct error){0})

/* The arguments may include err->message, to add context to an earlier error. */
void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);

/* Appends the text of errno, and tells a full disk from other failures. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Both evaluate to false, in a way that the static analyser can see. */
#define FAIL(err, kind, ...) (error_set((err), (kind), __VA_ARGS__), false)
#define FAIL_ERRNO(err, ...) (error_set_errno((err), __VA_ARGS__), false)
