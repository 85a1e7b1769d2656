/* What a build was made for. A fact that is absent is unknown.
 *
 * Values are canonical text. A list has commas between its items, and is empty for "none". */
#pragma once

#include "base/message.h"
#include "pkg/fact_table.h"

struct fact {
    const char *key, *value, *source; /* the source is a message */
};

struct facts LIST_OF(struct fact);

/* Do two values of this key say nothing against each other? */
bool fact_values_agree(const char *key, const char *left, const char *right);

/* NULL if unknown. */
const struct fact *facts_find(struct facts facts, const char *key);
const char *facts_get(struct facts facts, const char *key);
bool facts_say(struct facts facts, const char *key, const char *value);

/* Empty if unknown. */
struct strings facts_list(struct arena *arena, struct facts facts, const char *key);

bool facts_list_has(struct facts facts, const char *key, const char *item);

enum accelerator facts_accelerator(struct facts facts);

/* Is it known to be a build for that? Some are for several makers. */
bool facts_serve(struct facts facts, enum accelerator maker);
bool facts_serve_gpu(struct facts facts);

/* All that it serves, as a list's value; NULL if that is not known. */
const char *facts_accelerators(struct facts facts);

/* Replaces what was known. The strings are borrowed. */
void facts_set(struct arena *arena, struct facts *facts, struct fact fact);
void facts_remove(struct facts *facts, const char *key);

/* Takes weaker evidence: it fills a gap or adds digits. If it contradicts what is known, the known
 * value stays and a warning is added, unless `warnings` is NULL. A NULL value is no evidence. */
void facts_offer(struct arena *arena, struct facts *facts, struct fact fact,
                 struct strings *warnings);

/* The key of a fact that makes them twins, or NULL if they cannot be told apart. */
const char *facts_twin_difference(struct facts left, struct facts right);

/* The stored form, {"KEY": ["VALUE", "SOURCE"]}. The result borrows from the JSON. */
json_t *facts_encode(struct facts facts);
struct facts facts_decode(struct arena *arena, json_t *encoded);

/* Adds the public form to a build's JSON: a key for each fact, "labels" and "sources". */
void facts_describe(struct arena *arena, const char *language, struct facts facts, json_t *build);
