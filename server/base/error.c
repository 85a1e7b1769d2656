#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    char message[sizeof err->message];

    PASS_FORMAT(format, vsnprintf, message, sizeof message);
    utf8_make_printable(message);
    memcpy(err->message, message, sizeof message);
    memcpy(err->said, message, sizeof message);
    err->kind = kind;
}

void error_set_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    char action[sizeof err->message];

    PASS_FORMAT(format, vsnprintf, action, sizeof action);
    bool is_full = cause == ENOSPC || cause == EDQUOT;
    error_set(err, is_full ? ERROR_NO_SPACE : ERROR_INTERNAL, "%s: %s%s", action, strerror(cause),
              is_full          ? "; make room on that disk"
              : cause == EROFS ? "; mount it for writing"
                               : "");
}
