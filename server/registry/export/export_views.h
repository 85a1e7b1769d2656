/* What a static site holds: subjects, and views. A view is a path such as "/cu90/simple/". */
#pragma once

#include "compat/selectors.h"
#include "registry/core/registry.h"

/* Adds the plain index, one view for each CUDA version and compute capability in use and for each
 * pair of them that a build has. */
MUST_CHECK bool export_views_in_use(struct op *op, struct strings *views);

/* Adds one as it was typed, "cuda=9.0/gpu=gtx-970", and in its canonical spelling. */
MUST_CHECK bool export_views_add(struct op *op, const char *typed, struct strings *views);

MUST_CHECK bool export_view_selectors(struct op *op, const char *view, struct selectors *selectors);

/* What a static site has pages about. */
struct export_subjects {
    struct strings projects; /* names */
    struct strings builds;   /* hashes */
    struct strings bundles;  /* numbers */
};

MUST_CHECK bool export_subjects(struct op *op, struct export_subjects *subjects);
