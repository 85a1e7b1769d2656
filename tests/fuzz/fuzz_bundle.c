/* The input is a bundle's archive. */
#include "fuzz.h"
#include "inspect/bundle.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FD int archive = fuzz_file(bytes, size);
    AUTO_FD int tar = fuzz_file(bytes, 0);
    json_t *contents, *file;
    struct error err;
    size_t index;

    if (!bundle_repack(&arena, &(struct inspect_input){archive, size, .filename = "top"},
                       fuzz_scratch_files(), tar, &contents, &err))
        return 0;
    json_array_foreach(json_object_get(contents, "files"), index, file) {
        const char *path = json_text_at(file, "path"), *link = json_text_at(file, "link");
        DEMAND(*path != '/' && !strings_contain(text_split(&arena, path, "/"), ".."));
        DEMAND(!link || *link != '/');
    }
    return 0;
}
