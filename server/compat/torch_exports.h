/* The symbols that a torch exports, as hashes: those of PyPI's releases, which are shipped, and
 * those that were read from a wheel.
 *
 * A set is text that is searched in place. A line has the two digits that its hashes start with,
 * and then for each its other four and a note. All are in order. In a wheel's set the note is 'g'
 * for a symbol that only the libraries for GPUs have, and otherwise 'c'. */
#pragma once

#include "pkg/torch.h"

/* With 36 bits, one missing symbol in 900,000 is taken for one of torch's 75,000. */
enum { SYMBOL_HASH_SIZE = 6, TORCH_MAX_EXPORTS = 400000 };

uint64_t symbol_hash(const char *name);
void symbol_hash_spell(uint64_t hash, char digits[SYMBOL_HASH_SIZE]);

struct symbol_hashes LIST_OF(uint64_t);

int symbol_hash_compare(const void *left, const void *right);

/* A wheel's set. */
const char *torch_exports_text(struct arena *arena, struct symbol_hashes core,
                               struct symbol_hashes for_gpus);
const char *torch_exports_digest(struct arena *arena, const char *text);

struct torch_exports {
    const char *set; /* NULL if they are not known */
    size_t size;
    int number; /* of a shipped torch, from 1; 0 for a wheel's set */
};

bool torch_exports_have(struct torch_exports exports, const char *digits);

struct shipped_torch {
    uint64_t reach; /* of its platform */
    struct dotted release;
    struct channel channel;
    const char *abi, *digest; /* either may be NULL */
    struct torch_exports exports;
};

struct shipped_torches LIST_OF(struct shipped_torch);

/* Oldest first. Each GPU build is there again as one for the CPU, without its GPU's libraries. */
struct shipped_torches torch_exports_shipped(void);

/* Unknown unless a shipped torch has that digest. */
struct torch_exports torch_exports_by_digest(const char *digest);
