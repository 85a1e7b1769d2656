/* Plain numeric versions: CUDA, cuDNN, drivers, glibc, macOS, Python. They may be coarse:
 * "9" says nothing of the minor. */
#pragma once

#include "base/arena.h"

enum { DOTTED_MAX_PARTS = 6 };

struct dotted {
    int count; /* 0 if unknown */
    int part[DOTTED_MAX_PARTS];
};

/* What a comparison of coarse values can say. The order is from best to worst. */
enum answer { ANSWER_YES, ANSWER_UNKNOWN, ANSWER_NO };

/* Unknown for NULL, and for text that is not wholly such a version. */
struct dotted dotted_parse(const char *text);

/* The version that the text starts with, if any. `end`, unless NULL, is set past it. */
struct dotted dotted_prefix(const char *text, const char **end);

/* The same, cut to major.minor. The text may be NULL. */
struct dotted dotted_minor(const char *text);

/* NULL if unknown. */
const char *dotted_text(struct arena *arena, struct dotted version);

/* At most `count` parts. */
struct dotted dotted_cut(struct dotted version, int count);

/* Orders them to the precision that both have. */
int dotted_compare(struct dotted left, struct dotted right);

/* Orders them with missing parts as zeros. */
int dotted_compare_padded(struct dotted left, struct dotted right);

struct dotted dotted_newer(struct dotted left, struct dotted right);
struct dotted dotted_older(struct dotted left, struct dotted right); /* of those that are known */

/* Is `version` the `wanted` one, or a finer form of it? */
enum answer dotted_is(struct dotted version, struct dotted wanted);

/* Is `have` at least `need`? Parts that `need` lacks are zeros. */
enum answer dotted_reaches(struct dotted have, struct dotted need);

/* CUDA as people write it: 9.2, 9.2.148, 92, cu118, 12. The result is at most major.minor. */
struct dotted dotted_parse_cuda(const char *text);

/* cuDNN likewise: 7, 7.1.4, cudnn86, v7.1. */
struct dotted dotted_parse_cudnn(const char *text);

/* ROCm likewise, with its patch: 6.2, 6.2.4, rocm62, 722. */
struct dotted dotted_parse_rocm(const char *text);
