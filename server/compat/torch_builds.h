/* What is known of builds of torch itself: the official ones, and those that are hosted here. */
#pragma once

#include "compat/torch_exports.h"
#include "pkg/package.h"
#include "pkg/target.h"
#include "pkg/torch.h"

struct torch_build {
    struct dotted release;
    struct channel channel;
    const char *local;      /* or NULL */
    const char *abi;        /* as label.cxx11abi; NULL if it is not known */
    const char *sass, *ptx; /* lists of capabilities; NULL if they are not known */
    uint64_t reach;         /* of its platform tags */
    bool is_official;
    /* The rest is of hosted ones. */
    bool is_prerelease, is_custom;
    const char *version;          /* without its local part */
    const char *digest;           /* of its exports; or NULL */
    int64_t id;                   /* of a build that has them */
    struct torch_exports exports; /* borrowed; only project_cache_torches fills them in */
};

struct torch_builds LIST_OF(struct torch_build);

/* An extension links torch, requires it, or says which one it is for. Such a fact marks it. */
bool torch_marks_extension(const char *key);
bool torch_is_extension(const struct package *package);

/* For that maker, or if that is unknown for the build's accelerator. */
struct channel torch_channel_of(struct facts facts, enum accelerator maker);

/* Adds a copy of what a wheel of the project torch is, unless the list has its like. */
void torch_builds_add(struct arena *arena, struct torch_builds *builds, const struct package *torch,
                      int64_t id);

struct torch_builds torch_builds_copy(struct arena *arena, struct torch_builds builds);
bool torch_builds_equal(struct torch_builds one, struct torch_builds other);

/* For that platform and, if it is known, that minor release: the hosted ones, and then the official
 * ones. */
struct torch_builds torch_builds_known(struct arena *arena, struct torch_builds hosted,
                                       struct strings platform, struct dotted minor);

/* Unknown if that depends on PTX, or on GPU code, that is not known. */
enum answer torch_build_runs_on(const struct torch_build *build, int capability);
