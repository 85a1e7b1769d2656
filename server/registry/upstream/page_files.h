/* Fetches one page of an upstream, and takes the files that it lists, within bounds. */
#pragma once

#include "registry/upstream/page_reading.h"

struct page_answer {
    struct fetched fetched;
    /* With a 200: */
    const char *digest;
    bool is_unchanged; /* it has the digest that was known, and so was not read */
    bool is_of_index;  /* it has a sign of being an index's page */
    int64_t serial;
};

/* Any status is a success. With a 200, it has added to the arrivals. The digest may be NULL. */
MUST_CHECK bool page_files_fetch(struct page_reading *reading, struct fetch fetch, unsigned place,
                                 const char *known_digest, struct page_answer *answer);
