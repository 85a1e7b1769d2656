/* HIP's bundles and telling texts. The first byte says where to cut the input into chunks, which
 * must not change the result. */
#include "base/buffer.h"
#include "fuzz.h"
#include "inspect/marker_scan.h"
#include "pkg/gfx.h"

static const char *scan(struct arena *arena, const uint8_t *bytes, size_t size, size_t step)
{
    struct markers found = {0};
    struct marker_scan *scan = marker_scan_start(arena, arena, &found);
    struct buffer out = {.arena = arena};

    for (size_t at = 0; at < size; at += step)
        marker_scan_add(scan, (struct chunk){bytes + at, size - at < step ? size - at : step});
    marker_scan_finish(scan);
    EACH(group, found.gfx) {
        DEMAND(gfx_parse(arena, group->targets, &(struct strings){0}));
        buffer_format(&out, "%lld:%s ", (long long)group->bundles, group->targets);
    }
    buffer_format(&out, "%s %d %d %d", strings_join(arena, found.libraries, ","), found.has_runtime,
                  found.is_module, found.fault != NULL);
    buffer_format(&out, " %d %d %d %d %d %d %d", found.loads_kernels, found.calls_compiler,
                  found.writes_ptx, found.has_triton_kernel, found.has_cpu_switch,
                  found.least_cc.part[0], found.least_cuda.part[0]);
    return buffer_text(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};

    if (size)
        DEMAND(
            text_equal(scan(&arena, bytes, size, size), scan(&arena, bytes, size, bytes[0] + 1)));
    return 0;
}
