/* Facts as people write them, into canonical values. */
#pragma once

#include "base/pairs.h"
#include "pkg/facts.h"

/* The canonical value of any shown fact. */
MUST_CHECK bool fact_input_value(struct arena *arena, const char *key, const char *text,
                                 const char **value, struct error *err);

/* Is this lower-case key one that an uploader can declare? */
bool fact_input_is_declarable(const char *key);

/* Reads an uploader's declaration. Empty values are passed over. */
MUST_CHECK bool fact_input_declaration(struct arena *arena, struct pairs fields,
                                       struct facts *declared, struct error *err);

/* Applies an admin's {"KEY": VALUE} to the overrides; null takes an override back. */
MUST_CHECK bool fact_input_overrides(struct arena *arena, json_t *changes, struct facts *overridden,
                                     struct error *err);

/* The same from a publisher, who may change only what was declared and is not overridden. */
MUST_CHECK bool fact_input_corrections(struct arena *arena, json_t *changes, struct facts *declared,
                                       struct facts overridden, struct error *err);

/* Each member of a JSON object as text, with lists joined by commas, null as NULL, and the members
 * of "labels" as label.NAME. Keys become lower case, and one that then repeats is refused. */
MUST_CHECK bool fact_input_flatten(struct arena *arena, json_t *object, struct pairs *fields,
                                   struct error *err);

/* Fails, saying what a fact or selector takes. */
MUST_CHECK bool fact_input_refuse(const char *key, const char *text, struct error *err);
