/* Shared by the parts of fit_judge. */
#pragma once

#include "compat/fit.h"
#include "compat/project_notes.h"

struct judge {
    struct arena *arena;
    const struct selectors *selectors;
    const struct package *package;
    struct siblings siblings;
    enum system system; /* of the build */
    struct project_notes notes;
    struct channel alternative; /* if the package stands for one of its alternatives */
    enum fact_group group;      /* of the selector that is being judged */
    struct fit fit;
};

/* Records one selector's answer, with a message. */
void judge_say(struct judge *judge, enum verdict verdict, const char *reason);
#define JUDGE_SAY(judge, verdict, ...) judge_say(judge, verdict, SAY((judge)->arena, __VA_ARGS__))

/* The same for an answer about its GPU code. */
void judge_say_of_kernels(struct judge *judge, enum verdict verdict, const char *reason);

/* An unknown that ranking disregards. */
void judge_doubt(struct judge *judge, const char *reason);

/* Takes over what another judge has said. */
void judge_adopt(struct judge *judge, const struct fit *fit);

/* The only way to a judge's facts. `keys` names those that it will read, with spaces between. The
 * tests' build aborts unless the fact table says that the judge's group reads them, since builds
 * that differ in one would wrongly share a verdict. */
struct facts judge_facts(const struct judge *judge, const char *keys);

const char *judge_fact(const struct judge *judge, const char *key);
bool judge_fact_lists(const struct judge *judge, const char *key, const char *item);

/* As torch_channel_of. */
struct channel judge_channel(const struct judge *judge, enum accelerator maker);

/* For a selector about one maker. False if the build is known not to be for that, in which
 * case all has been said. */
bool judge_is_for(struct judge *judge, enum accelerator maker);

/* Unless it is known to use none, or another. */
bool judge_loads_installed_cudnn(const struct judge *judge);

/* For the selector table. Each runs only if one of its selectors is given. */
typedef void judging(struct judge *judge);
judging judge_cuda, judge_cudnn, judge_rocm, judge_gpu, judge_torch, judge_accelerator,
    judge_python, judge_platform, judge_glibc, judge_glibcxx, judge_macos, judge_simd, judge_labels,
    judge_least;

/* Parts of judge_gpu. */
judging judge_nvidia_gpus, judge_amd_gpus, judge_torch_on_gpus;

/* The machine that the selectors platform and arch describe. A system that they leave open is taken
 * from the wheel. */
struct platform judge_machine_for(const struct selectors *selectors, struct platform wheel);
