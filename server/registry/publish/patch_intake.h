/* Attaching a patch to an advisory: one file that replaces one file of the builds that it covers.
 */
#pragma once

#include "registry/files/upload.h"

/* `target` may be NULL if the advisory names one. */
MUST_CHECK bool patch_intake_attach(struct upload *upload, const char *advisory_id,
                                    const char *target, json_t **answer);
MUST_CHECK bool patch_intake_attach_path(struct op *op, const char *advisory_id, const char *target,
                                         const char *path, json_t **answer);
