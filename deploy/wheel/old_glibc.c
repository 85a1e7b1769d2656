/* Debian's libarchive and libstdc++ call these, which glibc has only from 2.36. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc uses reserved ones. */
void arc4random_buf(void *bytes, size_t size)
{
    if (getrandom(bytes, size, 0) != (ssize_t)size)
        abort();
}

uint32_t arc4random(void)
{
    uint32_t number;

    arc4random_buf(&number, sizeof number);
    return number;
}
