/* Taking in a wheel or sdist. */
#pragma once

#include "registry/files/upload.h"

/* Is this a form field that publish_finish reads? */
bool publish_reads_field(const char *key);

/* Warns of those other fields that their sender would trust to have an effect. */
void publish_warn_of_unread(struct op *op, struct strings keys);

/* Starts the checks that can run while a large file arrives, going by the fields before it. */
void publish_anticipate(struct upload *upload, struct pairs fields);

/* Checks and stores it, and describes the build. Success means durable; failure leaves nothing. */
MUST_CHECK bool publish_finish(struct upload *upload, const char *filename, struct pairs fields,
                               json_t **answer);

/* The same for a file on this machine, under its own name. */
MUST_CHECK bool publish_file(struct op *op, const char *path, struct pairs fields, json_t **answer);
