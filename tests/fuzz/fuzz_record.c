/* The RECORD of an installed package. */
#include "fuzz.h"
#include "inspect/installed.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct installed_files files =
        installed_parse_record(&arena, text_slice(&arena, (const char *)bytes, size));

    EACH(file, files) {
        DEMAND(*file->path && !strpbrk(file->path, "\r\n") && file->size <= INT64_MAX);
        DEMAND(!file->sha256 || strlen(file->sha256) == 64);
        DEMAND(!installed_is_library(file->path) || strstr(file->path, ".so"));
    }
    return 0;
}
