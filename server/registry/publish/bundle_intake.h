/* Adding a bundle. */
#pragma once

#include "registry/files/upload.h"

/* Takes name, version, project and dest, and declared facts. The same contents again succeed. */
MUST_CHECK bool bundle_intake_add(struct upload *upload, struct pairs fields, json_t **answer);

/* The same from a folder or an archive on this machine. */
MUST_CHECK bool bundle_intake_add_path(struct op *op, const char *path, struct pairs fields,
                                       json_t **answer);
