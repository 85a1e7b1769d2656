/* What a static site has pages about. */
#pragma once

#include "registry/core/registry.h"

struct export_subjects {
    struct strings projects; /* names */
    struct strings builds;   /* hashes */
    struct strings bundles;  /* numbers */
};

MUST_CHECK bool export_subjects(struct op *op, struct export_subjects *subjects);
