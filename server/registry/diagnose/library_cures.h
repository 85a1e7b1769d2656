/* What to run when a package's library does not load. */
#pragma once

#include "registry/diagnose/loadable.h"

/* A package whose libraries are examined. */
struct patient {
    struct doctor *doctor;
    const struct site_package *package;
    struct package_load load;
    const struct process *torch;    /* or NULL */
    struct load_failures *failures; /* for each of its libraries */
};

/* The installer's cure for what the package requires, or brings with its extra; or none. */
struct cure library_cure_by_requirements(const struct patient *patient);

/* For libraries that the loader does not find. `aside` may get a better end for "X, which ...". */
struct cure library_cure_for_missing(const struct patient *patient, struct strings names,
                                     const char **aside);

/* For a library that it finds, but that is damaged or of another version. */
struct cure library_cure_for_found(const struct patient *patient, const struct loaded *found);
