/* Finds libraries as glibc's loader does, without loading any. */
#pragma once

#include "base/map.h"
#include "inspect/site.h"

struct loader_settings {
    const char *root;         /* of an unpacked image; "" for this machine */
    const char *library_path; /* LD_LIBRARY_PATH; or NULL */
    const char *program;      /* the Python, whose own rpath every library inherits; or NULL */
};

struct loader;

struct loader *loader_new(struct arena *arena, const struct site *site,
                          struct loader_settings settings);

/* Files outside the site count as libraries without needs until this has read them. If there were
 * any, it sets `has_more`, and all must be loaded again. */
MUST_CHECK bool loader_read_pending(struct loader *loader, bool *has_more, struct error *err);

/* A library in a process. */
struct loaded {
    const char *path;
    const struct site_library *library;
    const struct loaded *parent; /* the first that needed it; or NULL */
    const struct process *process;
    const char *path_entry; /* the folder of LD_LIBRARY_PATH that gave it; or NULL */
    struct LIST_OF(struct dependency_link) needs;
};

struct dependency_link {
    const char *name;
    struct loaded *found; /* or NULL */
};

struct site_packages LIST_OF(const struct site_package *);

/* What is loaded once a package is imported. */
struct process {
    struct loader *loader;
    const struct process *earlier; /* what was loaded before; or NULL */
    struct site_packages first;    /* their libraries are taken before any search */
    struct site_packages last;     /* and theirs where it fails */
    struct map by_name, by_file;
};

/* Without `earlier`, it starts from the Python alone. */
struct process *loader_start(struct loader *loader, const struct process *earlier);

/* Loads it and, breadth first, all that it needs. */
struct loaded *loader_load(struct process *process, const struct site_library *library);

/* As if `opener` needed a library of that name too. */
void loader_open(struct process *process, struct loaded *opener, const char *name);

/* NULL if none is loaded under that name. */
struct loaded *loader_find(const struct process *process, const char *name);

/* The package's library that answers to the name; or NULL. */
const struct site_library *loader_library_in(const struct site_package *package, const char *name);

const char *loader_path_of(struct arena *arena, const struct site_library *library);
