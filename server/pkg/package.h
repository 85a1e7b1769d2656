/* What a wheel or sdist says about itself, apart from any repository. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "pkg/facts.h"
#include "pkg/filename.h"

struct package {
    struct filename name;        /* the one that its metadata supports */
    const char *requires_python; /* or NULL */
    struct strings requires_dist;
    struct facts facts;
    struct strings warnings; /* messages */
    /* Of a torch; see compat/torch_exports.h. They are large, so the packed form lacks them. */
    const char *torch_exports;
};

/* The stored form, which also carries it between processes. The result borrows from the JSON. */
json_t *package_encode(const struct package *package);
MUST_CHECK bool package_decode(struct arena *arena, json_t *encoded, struct package *package,
                               struct error *err);

/* The form that listings read, many times faster than JSON: strings that each end in NUL. The
 * result borrows from the bytes. */
struct buffer package_pack(struct arena *arena, const struct package *package);
MUST_CHECK bool package_unpack(struct arena *arena, const char *bytes, size_t size,
                               struct package *package, struct error *err);

/* Copies it to the arena. The copy shares all that it can with earlier ones, which the map holds,
 * so none may be changed. A project's thousands of files differ in little more than their names. */
struct package package_share(struct arena *arena, struct map *shared,
                             const struct package *package);

/* The module that it is installed for: the one named like its project, or else its only one. */
const char *package_main_import(struct arena *arena, const struct package *package);

/* The keys of a build's JSON that need no repository. The arena owns the result. */
json_t *package_describe(struct arena *arena, const char *language, const struct package *package,
                         const char *sha256, uint64_t size);
