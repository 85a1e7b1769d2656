/* Notices the commits of other processes. Private to catalog/, whose header has the contract. */
#pragma once

#include "catalog/connection.h"

/* The arena owns it, and ends its thread. */
struct watch *watch_new(struct arena *arena, struct source *source);

void watch_start(struct watch *watch);
uint64_t watch_generation(struct watch *watch);
MUST_CHECK bool watch_generation_at_once(struct watch *watch, uint64_t *generation);

/* For a commit of this process. */
void watch_note_change(struct watch *watch);
