/* What the lines of a paste have said so far. Private to the files behind machine_text.h. */
#pragma once

#include "base/pairs.h"
#include "formats/machine_text.h"

struct sighting {
    const char *name; /* or NULL */
    int capability;   /* 0 unless the text states it */
    bool cut;         /* the name may be only the start of one */
};

struct notes {
    struct arena *arena;
    struct LIST_OF(struct sighting) sightings;
    struct pairs stated; /* selectors that a tool's output gives; the first for a key counts */
    struct pairs hinted; /* likewise, but only where nothing is stated */
    bool in_query_csv, in_cuda_object;
    const char *cudnn_major;
};

void notes_add_gpu(struct notes *notes, const char *name, int capability, bool cut);

/* Each returns whether the line was of a kind that it reads. */
bool notes_read_gpu_line(struct notes *notes, const char *line);
bool notes_read_version_line(struct notes *notes, const char *line);
bool notes_read_bare_name(struct notes *notes, const char *line);

/* What follows the words and any of " \t:=", or NULL if the line lacks them. */
const char *notes_after(const char *line, const char *words);
