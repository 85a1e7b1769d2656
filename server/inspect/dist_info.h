/* A wheel's own .dist-info folder. Those of vendored packages lie deeper, and do not count. */
#pragma once

#include "base/buffer.h"
#include "inspect/zipfile.h"

struct dist_info {
    const char *folder; /* without a slash */
    struct buffer metadata;
    const struct member *record;
};

/* Demands METADATA, RECORD and a WHEEL of a format that installers read. */
MUST_CHECK bool dist_info_read(struct arena *arena, const struct zipfile *zipfile,
                               struct dist_info *info, struct error *err);

/* Installers refuse a folder that is named for another project. */
MUST_CHECK bool dist_info_check_project(struct arena *arena, const struct dist_info *info,
                                        const char *project, struct error *err);

/* What RECORD says of a member. */
struct record_entry {
    bool listed;
    char sha256[65]; /* hexadecimal; empty if RECORD gives none, or another kind of hash */
};

struct record_line {
    char *path;
    struct record_entry entry;
    int64_t size; /* 0 if it is not given */
};

/* One line of RECORD, which is cut up in place. */
struct record_line dist_info_split_line(char *line);

/* Gives an entry for each member, in the same order, and warns where the two lists differ. */
MUST_CHECK bool dist_info_read_record(struct arena *arena, const struct zipfile *zipfile,
                                      const struct member *record, struct record_entry **entries,
                                      struct strings *warnings, struct error *err);
