/* Reading stored builds again, with what this version of the program can see. */
#pragma once

#include "registry/core/registry.h"

/* The SHA-256 of every build that is not deleted. */
MUST_CHECK bool rescan_candidates(struct op *op, struct strings *hashes);

/* Keeps what was declared or overridden. Answers {"filename", "changed": [KEY…], "warnings"}. */
MUST_CHECK bool rescan_build(struct op *op, const char *sha256, json_t **answer);

/* After an upgrade, a thread reads once more the builds that an earlier release has read, if there
 * are any. Releasing the arena stops it; the next start goes on from there. */
MUST_CHECK bool rescan_start_thread(struct arena *lifetime, struct op *op);
