/* The first byte says where to cut the input into chunks, which must not change the result. */
#include "fuzz.h"
#include "inspect/fatbin.h"

static const char *scan(struct arena *arena, const uint8_t *bytes, size_t size, size_t step)
{
    struct fatbins found = {0};
    struct fatbin_scan *scan = fatbin_scan_start(arena, arena, &found);
    struct facts facts = {0};

    for (size_t at = 0; at < size; at += step)
        fatbin_scan_add(scan, (struct chunk){bytes + at, size - at < step ? size - at : step});
    fatbin_scan_finish(scan);
    facts_set(arena, &facts, (struct fact){"kernels", kernels_text(arena, found.kernels), ""});
    DEMAND(kernels_containers(kernels_of(arena, facts)) == kernels_containers(found.kernels));
    return text_format(arena, "%s %d.%d %s", facts_get(facts, "kernels"), found.compiler.part[0],
                       found.compiler.part[1], found.fault ? found.fault : "");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};

    if (size)
        DEMAND(
            text_equal(scan(&arena, bytes, size, size), scan(&arena, bytes, size, bytes[0] + 1)));
    return 0;
}
