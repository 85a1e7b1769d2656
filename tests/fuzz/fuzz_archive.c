/* The whole inspection. The input is a file name on one line, then the file. */
#include "base/utf8.h"
#include "fuzz.h"
#include "inspect/inspect.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *filename = fuzz_take_line(&arena, &bytes, &size);
    AUTO_FD int fd = fuzz_file(bytes, size);
    struct inspection inspection;
    struct package stored;
    struct error err;

    if (!inspect_file(&arena, &(struct inspect_input){fd, size, .filename = filename},
                      fuzz_scratch_files(), &inspection, &err)) {
        DEMAND(err.kind == ERROR_INVALID || err.kind == ERROR_TOO_LARGE);
        DEMAND(utf8_is_printable(err.message));
        return 0;
    }
    DEMAND(package_decode(&arena, json_keep(&arena, package_encode(&inspection.package)), &stored,
                          &err));
    DEMAND(stored.facts.count == inspection.package.facts.count);
    return 0;
}
