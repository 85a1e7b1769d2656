/* Listing and changing advisories. */
#pragma once

#include "registry/manage/patch_targets.h"

MUST_CHECK bool advisories_list(struct op *op, json_t **answer);
MUST_CHECK bool advisories_show(struct op *op, const char *id, json_t **answer);
MUST_CHECK bool advisories_create(struct op *op, json_t *fields, json_t **answer);

/* Keys that are left out stay; null removes one. */
MUST_CHECK bool advisories_change(struct op *op, const char *id, json_t *changes, json_t **answer);

MUST_CHECK bool advisories_remove(struct op *op, const char *id, json_t **answer);

/* For patch_intake_attach, inside its transaction. */
MUST_CHECK bool advisories_set_patch(struct judge_context *ctx, const char *id, const char *target,
                                     struct blob patch, struct patch_search *search,
                                     json_t **answer);
