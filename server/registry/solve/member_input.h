/* Packages as a client names them: the members of a resolver's plan, or wheels that it was given by
 * their place. */
#pragma once

#include "compat/selectors.h"
#include "pkg/package.h"
#include "registry/core/registry.h"

enum { MAX_GIVEN_MEMBERS = 2000 };

struct given_member {
    const char *project;
    struct version version;
    const char *marker;    /* perhaps empty */
    struct strings hashes; /* of the files that it may be */
    uint64_t size;         /* 0 if it is not known */
    bool has_filename, is_inspected, is_elsewhere, is_installed, is_source;
    /* All that the client tells. Without a file name, it has one for the machine's platform. */
    struct package package;
};

struct given_members LIST_OF(struct given_member);

/* `list` may be NULL. */
MUST_CHECK bool member_input_read(struct op *op, json_t *list, const struct selectors *machine,
                                  struct given_members *members);
