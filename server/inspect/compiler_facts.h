/* What must happen before any kernel is counted. */
#pragma once

#include "inspect/wheel_facts.h"

/* Takes a compiler's few precompiled kernels out of the scan. They say nothing of the GPUs and
 * drivers that it compiles for. */
void compiler_facts_drop_helpers(struct wheel *wheel);
