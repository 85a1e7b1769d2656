/* Bundles: versioned archives of native files, with a destination. */
#pragma once

#include "registry/survey.h"
#include "registry/upload.h"

#define BUNDLE_USUAL_DEST "/usr/local/lib"

/* Takes name, version, project and dest, and declared facts. The same contents again succeed. */
MUST_CHECK bool bundles_add(struct upload *upload, struct pairs fields, json_t **answer);

/* The same from a folder or an archive on this machine. */
MUST_CHECK bool bundles_add_path(struct op *op, const char *path, struct pairs fields,
                                 json_t **answer);

/* Takes selectors and "project". */
MUST_CHECK bool bundles_list(struct op *op, struct pairs parameters, json_t **answer);

/* With its files. */
MUST_CHECK bool bundles_show(struct op *op, const char *id, json_t **answer);

/* Takes "project" and "dest". */
MUST_CHECK bool bundles_change(struct op *op, const char *id, json_t *changes, json_t **answer);

MUST_CHECK bool bundles_remove(struct op *op, const char *id, json_t **answer);

MUST_CHECK bool bundles_find(struct survey *survey, const char *id, struct bundle *found);
