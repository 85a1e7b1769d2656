/* One of the bundles in which HIP keeps its GPU code, plain or packed. */
#pragma once

#include "base/text.h"
#include "inspect/inflater.h"

#define HIP_BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define HIP_BUNDLE_PACKED_MAGIC "CCOB"

enum hip_bundle_kind {
    HIP_BUNDLE_STRAY, /* the magics also occur in code that handles bundles */
    HIP_BUNDLE_SOUND,
    HIP_BUNDLE_DAMAGED,
};

/* `start` begins with a magic, and has PAYLOAD_PREFIX_SIZE bytes unless the file ends before.
 * A sound bundle may have no targets. */
enum hip_bundle_kind hip_bundle_read(struct arena *arena, struct chunk start,
                                     struct strings *targets);
