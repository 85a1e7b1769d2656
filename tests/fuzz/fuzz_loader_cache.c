/* /etc/ld.so.cache, which may be that of a stranger's image. */
#include "formats/loader_cache.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *start = (const char *)bytes;
    struct pairs libraries = loader_cache_read(&arena, start, size);

    EACH(library, libraries)
        DEMAND(library->key + strlen(library->key) < start + size
               && library->value + strlen(library->value) < start + size);
    return 0;
}
