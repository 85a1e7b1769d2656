#include "base/log.h"

#include <stdio.h>

#include "base/text.h"
#include "base/utf8.h"

void log_hide_tokens(char *line)
{
    enum { FEWEST_DIGITS = 16 };

    while ((line = strstr(line, TOKEN_PREFIX))) {
        line += strlen(TOKEN_PREFIX);
        size_t digits = strspn(line, DIGITS "abcdef");
        if (digits >= FEWEST_DIGITS)
            memset(line, '*', digits);
    }
}

__attribute__((format(printf, 1, 0))) static void write_line(const char *format, va_list arguments)
{
    char line[2048];

    vsnprintf(line, sizeof line, format, arguments);
    utf8_make_printable(line);
    log_hide_tokens(line);
    fprintf(stderr, "wheelyard: %s\n", line);
}

void log_line(const char *format, ...)
{
    PASS_FORMAT(format, write_line);
}

void log_fatal(const char *format, ...)
{
    PASS_FORMAT(format, write_line);
    abort();
}
