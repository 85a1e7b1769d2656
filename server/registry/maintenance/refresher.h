/* After an upgrade, a thread reads once more the builds that an earlier release has read. */
#pragma once

#include "registry/core/registry.h"

/* Starts it, if there are any. Releasing the arena stops it; the next start goes on from there. */
MUST_CHECK bool refresher_start(struct arena *lifetime, struct op *op);
