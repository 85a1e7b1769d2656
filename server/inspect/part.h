/* A wheel of which only some ranges are at hand. Each step notes in the zipfile what it lacks. */
#pragma once

#include "inspect/wheel_facts.h"

/* Asks for all the small members that will be read, so that they come in one round. */
void part_ask_for_texts(const struct zipfile *zipfile);

/* Do they speak of a GPU or of torch? */
bool part_facts_have_sign(struct facts facts);

/* Stands for member_scan_run and wheel_facts_settle. The facts count only if nothing is lacking. */
MUST_CHECK bool part_settle(struct wheel *wheel, enum inspect_depth depth, bool *has_gpu_sign,
                            struct error *err);
