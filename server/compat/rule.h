/* A rule over facts, which says what builds an advisory is about. */
#pragma once

#include "compat/selectors.h"
#include "pkg/package.h"
#include "pkg/specifier.h"

struct rule {
    struct pairs conditions; /* in canonical spelling */
    const char *projects;    /* a glob */
    const char *sha256;      /* or NULL */
    struct specifier versions;
    struct selectors machine; /* of its conditions about one */
};

/* Takes project, versions, sha256, and the selectors that can be conditions. */
MUST_CHECK bool rule_parse(struct arena *arena, struct pairs conditions, struct rule *rule,
                           struct error *err);

/* True only if every condition is known to hold. */
bool rule_covers(const struct rule *rule, const struct package *package, const char *sha256);

/* Its three parts. The last looks only at the fact groups that the conditions ask about. */
bool rule_is_about(const struct rule *rule, const char *project);
bool rule_picks(const struct rule *rule, const struct version *version, const char *sha256);
bool rule_suits(const struct rule *rule, const struct package *package);

/* Does the view's cuda selector name the very version that the rule is about? */
bool rule_is_asked_for(const struct rule *rule, const struct selectors *selectors);
