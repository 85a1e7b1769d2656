/* What the names and sizes of a wheel's members tell before any is read. */
#pragma once

#include "inspect/zipfile.h"

enum member_kind {
    MEMBER_PLAIN,   /* text or data, or too small to be a binary */
    MEMBER_OPAQUE,  /* it may be a program */
    MEMBER_LIBRARY, /* a shared one, or a module */
    MEMBER_KERNELS, /* compiled GPU code */
};

enum member_kind member_names_kind(const struct member *member);

struct member_names {
    bool has_code;      /* libraries or kernels */
    bool may_have_code; /* those, or an opaque member */
    bool has_gpu_sign;  /* or one of torch */
    unsigned makers;    /* a bit for each accelerator that its native code is named for */
    bool has_choice;    /* libraries that differ only in a release or a maker, so it may load one */
};

struct member_names member_names_read(const struct zipfile *zipfile);

/* Of the paths, without the version of Python in them. */
const char *member_names_digest(struct arena *arena, const struct zipfile *zipfile);
