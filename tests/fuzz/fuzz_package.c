/* The packed record of a build, which a damaged catalog can spoil, and what is made of it. */
#include "compat/aspect.h"
#include "fuzz.h"
#include "pkg/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct package package, again;
    struct error err;

    metadata_about(&arena, text_slice(&arena, (const char *)bytes, size));
    if (!package_unpack(&arena, (const char *)bytes, size, &package, &err))
        return 0;

    struct buffer packed = package_pack(&arena, &package);
    DEMAND(package_unpack(&arena, packed.data, packed.size, &again, &err));
    DEMAND(again.facts.count == package.facts.count
           && strings_equal(again.requires_dist, package.requires_dist));
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        struct package part = aspect_package(&arena, aspect, &package);
        struct likeness whole = aspect_likeness(&arena, &package, (struct company){0}),
                        partial = aspect_likeness(&arena, &part, (struct company){0});
        DEMAND(aspect > ASPECT_GPU || whole.is_extension == partial.is_extension);
        DEMAND(text_equal(aspect_key(&arena, 1U << aspect, &whole),
                          aspect_key(&arena, 1U << aspect, &partial)));
    }
    return 0;
}
