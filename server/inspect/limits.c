#include "inspect/limits.h"

#include <ctype.h>

#include "base/text.h"
#include "base/utf8.h"

#define SEPARATORS "/\\"

/* The ratio keeps a small upload from filling the scratch folder. */
uint64_t limits_expansion(uint64_t size)
{
    const uint64_t ratio = 50, always = 4 * GIB, never = 32 * GIB;

    if (size > never / ratio)
        return never;
    return size * ratio > always ? size * ratio : always;
}

bool limits_check_archive(uint64_t size, uint64_t members, uint64_t expanded, struct error *err)
{
    if (members > LIMIT_MEMBERS)
        return FAIL(err, ERROR_TOO_LARGE, "the archive has more than %d members; split the package",
                    LIMIT_MEMBERS);
    return expanded <= limits_expansion(size)
           || FAIL(err, ERROR_TOO_LARGE,
                   "the archive expands to more than %llu MiB, the limit for a file of its size; "
                   "split the package",
                   (unsigned long long)(limits_expansion(size) / MIB));
}

bool limits_check_text(const char *path, uint64_t size, size_t limit, struct error *err)
{
    return size <= limit
           || FAIL(err, ERROR_TOO_LARGE, "'%.200s' is larger than %zu MiB; shorten it", path,
                   limit / MIB);
}

static bool climbs(const char *path)
{
    while (*path) {
        size_t size = strcspn(path, SEPARATORS);
        if (size == 2 && text_starts(path, ".."))
            return true;
        path += size + strspn(path + size, SEPARATORS);
    }
    return false;
}

static const char *fault_of(const char *path)
{
    enum { MAX_PATH_SIZE = 4096 };

    if (!*path || strlen(path) > MAX_PATH_SIZE)
        return "is empty or too long";
    if (!utf8_is_printable(path))
        return "is not printable UTF-8";
    if (strspn(path, SEPARATORS) || (isalpha((unsigned char)path[0]) && path[1] == ':'))
        return "is absolute";
    return climbs(path) ? "escapes the archive's folder" : NULL;
}

bool limits_check_path(const char *path, struct error *err)
{
    const char *fault = fault_of(path);

    return !fault
           || FAIL(err, ERROR_INVALID,
                   "the member path '%.200s' %s; build the file again with plain relative paths",
                   path, fault);
}
