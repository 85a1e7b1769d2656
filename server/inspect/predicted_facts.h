/* What can be told of a file before its bytes are here. */
#pragma once

#include "pkg/package.h"

struct listing_info {
    struct filename name;
    const char *requires_python, *metadata; /* or NULL, like the next four */
    const char *tag;                        /* of its release */
    const char *folder;                     /* that it lies in */
    const struct package *part;             /* as ranges of it gave it */
    const struct package *sibling;          /* inspected, and alike but for its Python */
    const char *release_metadata; /* of another wheel of its release, where it has none; or NULL */
    uint64_t size;                /* 0 if it is not known */
    struct facts declared;        /* for all of its upstream */
    bool is_of_index;             /* where each project has a page */
    bool is_shared;               /* several of the upstream's URLs list it */
};

/* Sets the tag, the folder and `is_shared`, from an upstream's file. */
void predicted_facts_locate(struct arena *arena, const char *url, const char *tag, uint32_t places,
                            struct listing_info *info);

/* The last folder of the URL's path; or NULL. */
const char *predicted_facts_folder(struct arena *arena, const char *url);

/* The result borrows from `info`. */
struct package predicted_facts_package(struct arena *arena, const struct listing_info *info);

/* For an inspected file: adds what its tag and folder say, where it does not know better. */
void predicted_facts_offer_place(struct arena *arena, const struct listing_info *info,
                                 struct package *package);
/* Also for a file that was read: notes if its listing alone does not tell its accelerator. */
void predicted_facts_note_unannounced(struct arena *arena, const struct listing_info *info,
                                      struct package *package);
/* What is declared for an index holds only for wheels with a platform, whose binaries agree. */
struct facts predicted_facts_declared(const struct listing_info *info,
                                      const struct package *package);
