/* A strict subset of Mustache over JSON values.
 *
 *   {{name}} {{a.b}} {{.}}      a string or number, always HTML-escaped; null is nothing
 *   {{#name}}…{{/name}}         once for a true value, or for each item of a list
 *   {{^name}}…{{/name}}         for null, false, 0, "" and []
 *   {{>name}}                   another template
 *
 * With these additions, where the language is the data's "language":
 *
 *   {{:key}} {{:prefix.*name}}  a string of www/strings/, itself a template; the second takes the
 *                               end of its key from a value. Where "count" is 1, KEY.one is
 *                               tried first
 *   {{&name}}                   Markdown, made safe; nothing else goes out unescaped
 *   {{,name}}                   a number with its thousands marked
 *
 * A name that no enclosing value has is an error, and so is a missing string. */
#pragma once

#include "base/json.h"
#include "base/pairs.h"

struct templates;

/* Parses each source, given under its name. The arena owns the result, which threads may share. */
MUST_CHECK bool templates_parse(struct arena *arena, struct pairs sources,
                                struct templates **templates, struct error *err);

/* Parses www/templates/NAME.html, and the strings of each language. */
MUST_CHECK bool templates_load(struct arena *arena, struct templates **templates,
                               struct error *err);

MUST_CHECK bool templates_render(struct arena *arena, const struct templates *templates,
                                 const char *name, const json_t *data, const char **html,
                                 struct error *err);
