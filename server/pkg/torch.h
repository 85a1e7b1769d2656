/* A torch as people name it: 2.6, 2.6.0+cu124, 2.8.0a0+gitfc14c65 or, in a label, 2.9.0+. */
#pragma once

#include "pkg/accelerator.h"
#include "pkg/version.h"

#define TORCH_PROJECT "torch"
#define TORCH_LABEL "label.torch"
#define TORCH_ABI_LABEL "label.cxx11abi"

/* What a torch was built for, which PyTorch writes as its local version. */
struct channel {
    enum accelerator accelerator;
    struct dotted version; /* of that, at most major.minor */
};

struct torch {
    struct version version;
    struct dotted release;
    struct channel channel;
    bool is_prerelease; /* its symbols may be those of either neighbour */
    bool is_custom;     /* its local version says more than a channel */
    bool and_later;
};

MUST_CHECK bool torch_parse(struct arena *arena, const char *text, struct torch *torch);

/* Can both be true of one torch? Channels count only where both have one. */
bool torch_agree(const struct torch *left, const struct torch *right);

/* The same for two values of label.torch, which may be any text. */
bool torch_labels_agree(const char *left, const char *right);

/* "true" or "false" for any usual spelling of label.cxx11abi; else NULL. */
const char *torch_abi_named(const char *text);

/* From the start of a local version; NULL gives the unknown channel. */
struct channel channel_parse(const char *local);

/* "cu124", "rocm6.2", "xpu" or "cpu"; NULL if it is not known. */
const char *channel_text(struct arena *arena, struct channel channel);

/* True unless they are known to differ. */
bool channels_agree(struct channel left, struct channel right);
