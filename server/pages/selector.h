/* The filters above the table. */
#pragma once

#include "pages/pages.h"
#include "registry/overview/overview.h"

/* Adds what the template "filters" takes. */
void selector_add_filters(const struct page *page, const struct overview_table *table,
                          json_t *data);

/* Adds the GPUs to choose from. `counts` are by compute capability, or NULL. */
void selector_add_gpus(struct arena *arena, const struct browse_choices *counts, json_t *data);
