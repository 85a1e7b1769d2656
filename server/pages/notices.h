/* The advisories that stand above a list of builds. */
#pragma once

#include "pages/pages.h"

/* Adds what the template "notices" takes, from overview_notices. */
void notices_add(const struct page *page, json_t *notices, json_t *data);
