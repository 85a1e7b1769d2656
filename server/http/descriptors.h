/* How the process's limit on open files is shared out. */
#pragma once

#include <stdint.h>

struct descriptor_shares {
    int64_t connections; /* each with a file that it may be sending */
    int64_t cached_pages;
};

/* Raises the limit as far as it goes: the usual soft one is below our limit on connections. */
void descriptors_raise_limit(void);

struct descriptor_shares descriptors_shares(void);
