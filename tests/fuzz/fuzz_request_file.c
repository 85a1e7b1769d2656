/* Project files and locks. Their lines go to pip, so each must be one requirement and no option. */
#include "formats/request_file.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"pyproject.toml", "pylock.toml", "uv.lock", "poetry.lock"};
    AUTO_ARENA struct arena arena = {0};

    EACH_OF(name, names) {
        struct request_file file = {
            *name, {(const char *[]){"gpu"}, size % 2}, .wants_all_pins = size % 3 == 0};
        if (!request_file_read(&arena, (const char *)bytes, size, &file, ERROR_IGNORED))
            continue;
        EACH_STRING(line, file.lines)
            DEMAND(strspn(line, ALPHANUMERIC) && !strpbrk(line, "\r\n"));
    }
    return 0;
}
