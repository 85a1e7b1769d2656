#include "inspect/limits.h"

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
