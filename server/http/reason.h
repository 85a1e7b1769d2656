/* Custom reason phrases, which are all that twine shows of a refusal. */
#pragma once

#include <stdbool.h>

/* Sets the phrase of the responses that this thread sends next; NULL restores the standard ones. */
void reason_set(unsigned status, const char *phrase);

/* Does the library ask us for them? One that was linked to call its own functions does not. */
bool reason_is_used(void);
