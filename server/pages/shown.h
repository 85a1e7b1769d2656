/* The API's builds, bundles and advisories, with what a template cannot work out for itself. What
 * is added to a build or bundle is under the key "shown". */
#pragma once

#include "pages/pages.h"
#include "registry/core/offer.h"

/* With its advisories and bundles. */
void shown_build(const struct page *page, json_t *build);

void shown_bundle(json_t *bundle);

/* Adds "message", "unstable" and "conditions". */
void shown_advisory(const struct page *page, json_t *advisory);

/* These give new references. */

/* {"text", "lang"}: in the page's language if it has that; null if it has none. */
json_t *shown_localized_text(const struct page *page, json_t *localized);

/* What the template "listing" takes, or null if there are no builds. It shows each build. */
json_t *shown_listing(const struct page *page, json_t *builds);

/* {"status", "reason"}; null for a project that is active. */
json_t *shown_project_status(const struct project *project);

/* A selector or an advisory's condition: {"key", "label", "value"}. */
json_t *shown_condition(const char *key, const char *value);

/* "1.5 MB". */
json_t *shown_size(const json_t *bytes);

/* A system or an accelerator as people write it: "macOS", "CPU". Other text stays. */
const char *shown_name(const char *name);

/* Marks the first tool, whose tab is open. */
void shown_tools(json_t *tools);
