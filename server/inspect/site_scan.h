/* The child's side of reading what is installed. A folder is one more source of members: its
 * libraries are mapped, and read by their tables and their sections of GPU code.
 *
 * The list is {"packages": [PATH OF A .dist-info], "files": [PATH OF A LIBRARY]}. The reply has an
 * item for each, under the same keys; site.c reads those. */
#pragma once

#include "base/json.h"

struct site_scan;

/* Opens all that the list in the file names, which a confined process cannot. It looks into no
 * binary. */
MUST_CHECK bool site_scan_open(struct arena *arena, int fd, struct site_scan **scan,
                               struct error *err);

MUST_CHECK bool site_scan_run(struct arena *arena, struct site_scan *scan, json_t **reply,
                              struct error *err);
