/* Version specifiers such as ">=1.8,!=1.9.*" (PEP 440). Pre-releases are admitted. */
#pragma once

#include "pkg/dotted.h"
#include "pkg/version.h"

struct specifier LIST_OF(struct specifier_clause);

MUST_CHECK bool specifier_parse(struct arena *arena, const char *text, struct specifier *specifier);
bool specifier_admits(const struct specifier *specifier, const struct version *version);

/* These three know only final releases, as major.minor.patch. */

/* Does it admit that release or, for a major or a minor such as 2.16, any release within it? */
bool specifier_admits_series(const struct specifier *specifier, struct dotted series);

/* The lowest release that it admits from that one on; unknown if there is none. */
struct dotted specifier_first_release(const struct specifier *specifier, struct dotted from);

/* The minor that all releases it admits are within; unknown if there is no such one. */
struct dotted specifier_only_minor(const struct specifier *specifier);

/* How the version_key of every version that it admits begins; perhaps empty. */
const char *specifier_key_start(struct arena *arena, const struct specifier *specifier);

/* If so, whoever wrote it accepts pre-releases. */
bool specifier_names_prerelease(const struct specifier *specifier);

/* Is there a version that both admit? */
bool specifiers_meet(const struct specifier *one, const struct specifier *other);

/* It admits what both do. */
struct specifier specifier_join(struct arena *arena, struct specifier one, struct specifier other);
