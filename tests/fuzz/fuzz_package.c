/* The packed record of a build, which a damaged catalog can spoil, and what is made of it. */
#include "compat/fact_group.h"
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
    for (int group = 0; group < FIT_GROUP_COUNT; group++) {
        struct package part = fact_group_package(&arena, group, &package);
        struct class_key_parts whole = fact_group_key_parts(&arena, &package, (struct siblings){0}),
                               partial = fact_group_key_parts(&arena, &part, (struct siblings){0});
        DEMAND(group > GROUP_GPU || whole.is_extension == partial.is_extension);
        DEMAND(text_equal(fact_group_class_key(&arena, 1U << group, &whole),
                          fact_group_class_key(&arena, 1U << group, &partial)));
    }
    return 0;
}
