#include "fuzz_binary.h"
#include "inspect/elf_start.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct elf_start start = elf_start_read(&arena, "libdemo.so", (struct chunk){bytes, size});

    EACH_STRING(name, start.binary.imports)
        DEMAND(name >= (const char *)bytes && name + strlen(name) < (const char *)bytes + size);
    EACH(need, start.binary.needs)
        DEMAND(utf8_is_printable(need->name) && !strchr(need->name, ','));
    return fuzz_binary("\177", bytes, size);
}
