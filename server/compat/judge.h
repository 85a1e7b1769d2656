/* Shared by the parts of fit_judge. */
#pragma once

#include "compat/fit.h"

struct judge {
    struct arena *arena;
    const struct selectors *selectors;
    const struct package *package;
    struct strings cuda_platforms;
    enum system system; /* of the build */
    struct fit fit;
};

/* Records one selector's answer that is not yes, with a message. */
void judge_say(struct judge *judge, enum verdict verdict, const char *reason);
#define JUDGE_SAY(judge, verdict, ...) judge_say(judge, verdict, SAY((judge)->arena, __VA_ARGS__))

/* An unknown that ranking disregards. */
void judge_doubt(struct judge *judge, const char *reason);

/* For the selector table. Each runs only if one of its selectors is given. */
typedef void judging(struct judge *judge);
judging judge_gpu, judge_accelerator, judge_python, judge_platform, judge_glibc, judge_macos,
    judge_simd, judge_labels, judge_least;
