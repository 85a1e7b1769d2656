/* What the lines of a paste have said so far. Private to the files behind machine_text.h. */
#pragma once

#include "base/pairs.h"
#include "formats/machine_text.h"

enum { OLDEST_DRIVER = 100 };

struct sighting {
    const char *name; /* or NULL */
    int capability;   /* 0 unless the text states it */
    bool cut;         /* the name may be only the start of one */
    const char *gfx;  /* NULL unless the text states it */
};

struct notes {
    struct arena *arena;
    struct LIST_OF(struct sighting) sightings;
    struct pairs stated; /* selectors that a tool's output gives; the first for a key counts */
    struct pairs hinted; /* likewise, but only where nothing is stated */
    bool in_query_csv, in_cuda_object;
    int intel_lines; /* each of which costs several searches */
    int typed_lines; /* likewise */
    bool is_jetson;
    bool has_rocm_torch; /* which gives AMD's GPUs a compute capability too */
    const char *cudnn_major;
    bool in_report;               /* whose lines are not cut */
    struct strings cudnn_files;   /* the versions of those that a report lists */
    const char *torch;            /* the first version that is given */
    struct channel torch_channel; /* where other lines tell it */
    struct strings runtimes;      /* the versions of CUDA's that pip has installed */
};

void notes_add_gpu(struct notes *notes, const char *name, int capability, bool cut);

void notes_add_gfx(struct notes *notes, const char *gfx);

/* That of a GPU which another line may name. The text may be NULL. */
void notes_add_capability(struct notes *notes, const char *text);

void notes_add_python(struct notes *notes, const char *value);

/* Returns whether the text starts with the name of a system. */
bool notes_add_system(struct notes *notes, const char *text);

/* Has it words that only the name of a GPU has? */
bool notes_mention_gpu(struct arena *arena, const char *text);

/* Keeps the first word, if it is the first version of torch. */
void notes_add_torch(struct notes *notes, const char *text);

/* Adds what can be said only after the last line. */
void notes_finish_torch(struct notes *notes);

/* Each returns whether the line was of a kind that it reads. */
bool notes_read_gpu_line(struct notes *notes, const char *line);
bool notes_read_version_line(struct notes *notes, const char *line);
bool notes_read_report_line(struct notes *notes, const char *line);
bool notes_read_amd_line(struct notes *notes, const char *line);
bool notes_read_intel_line(struct notes *notes, const char *line);
bool notes_read_package_line(struct notes *notes, const char *line);
bool notes_read_unsloth_line(struct notes *notes, const char *line);
bool notes_read_labelled_line(struct notes *notes, const char *line);
bool notes_read_bare_name(struct notes *notes, const char *line);

/* For a line of no known kind. */
void notes_read_typed_line(struct notes *notes, const char *line);

/* What follows the words and any of " \t:=", or NULL if the line lacks them. */
const char *notes_after(const char *line, const char *words);

/* What follows a label and its colon, in any case and with any markup; NULL if the line lacks it.
 */
const char *notes_labelled(const char *line, const char *label);
