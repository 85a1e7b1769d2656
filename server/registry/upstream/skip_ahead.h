/* After five failed tries, uv asks for the metadata of as many older releases, and waits for all.
 * Each that fits would be read whole: 15 wheels of vllm for an old driver. So a page for uv marks
 * as yanked those of the newest releases that their metadata alone turns away, and uv skips them
 * without a try. */
#pragma once

#include "pkg/python.h"
#include "registry/index/index.h"

/* `python` is the client's. This waits a few seconds for metadata files, and for no wheel. What
 * fails is left to the client's own request. */
void skip_ahead(struct op *op, const struct selectors *view, struct python python,
                struct index_page *page);
