/* The packages of a site-packages folder, and the files that each one claims. */
#pragma once

#include "inspect/dist_info.h"

struct installed_file {
    const char *path;   /* from the package's `folder` */
    uint64_t size;      /* as recorded; 0 if it is not */
    const char *sha256; /* likewise; or NULL */
};

struct installed_files LIST_OF(struct installed_file);

struct installed {
    const char *info;   /* the path of its .dist-info or .egg-info */
    const char *folder; /* the one that holds that or, if it is editable, its sources */
    struct installed_files files;
};

/* Adds the paths of the folder's .dist-info and .egg-info folders, in order. */
MUST_CHECK bool installed_list(struct arena *arena, const char *folder, struct strings *infos,
                               struct error *err);

/* Where RECORD does not list the package's files, they are looked for in its top folders. */
struct installed installed_read(struct arena *arena, const char *info);

/* The text of a file; NULL if it cannot be read, or is larger than a RECORD may be. */
char *installed_text(struct arena *arena, const char *folder, const char *name);

/* The text is cut up in place. */
struct installed_files installed_parse_record(struct arena *arena, char *text);

/* By its name: a shared library or a compiled module. */
bool installed_is_library(const char *path);
