/* The simple API's pages, as HTML (PEP 503) and JSON (PEP 691). */
#pragma once

#include "registry/index/index.h"
#include "render/template.h"

/* It serves the template too. */
json_t *simple_root_document(struct arena *arena, struct strings names);

MUST_CHECK bool simple_project_html(struct op *op, const struct templates *templates,
                                    const struct index_page *page, const char **html);
const char *simple_project_json(const struct op *op, const struct index_page *page);
