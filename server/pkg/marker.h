/* Environment markers (PEP 508), as far as a platform, a Python and extras decide them. */
#pragma once

#include "pkg/platform.h"

struct marker_world {
    struct platform platform;
    struct dotted python; /* perhaps unknown */
    const char *extras;   /* with commas between; NULL if they are not known */
};

/* A condition on the system or machine holds only if the platform is known to meet it. Any other
 * that cannot be decided is taken to hold. An unreadable marker does not hold. */
bool marker_holds(const char *marker, struct marker_world world);
