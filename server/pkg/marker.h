/* Environment markers (PEP 508), as far as a platform, a Python and extras decide them. */
#pragma once

#include "pkg/platform.h"
#include "pkg/python.h"

enum { MARKER_LAST_PATCH = 30 };

struct marker_world {
    struct platform platform;
    struct python python; /* perhaps unknown, or without its patch */
    const char *extras;   /* with commas between; NULL if they are not known */
};

/* A condition on the system or machine is no unless the platform is known to meet it. An unreadable
 * marker is no too. */
enum answer marker_answer(const char *marker, struct marker_world world);

/* Or may it hold? */
static inline bool marker_holds(const char *marker, struct marker_world world)
{
    return marker_answer(marker, world) != ANSWER_NO;
}
