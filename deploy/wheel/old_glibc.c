/* Debian's libarchive calls this, which glibc has only from 2.36. */
#include <stdlib.h>
#include <sys/random.h>

void arc4random_buf(void *bytes, size_t size)
{
    if (getrandom(bytes, size, 0) != (ssize_t)size)
        abort();
}
