/* Which projects belong together. Only our table and the names themselves say so: what a wheel
 * holds is its uploader's choice, and must give it no hold on another project's users. */
#pragma once

#include "base/text.h"

/* The project and those that stand in for it, as tensorflow-gpu does for tensorflow. */
struct strings family_of_project(struct arena *arena, const char *project);

/* The projects that a top-level module comes from. */
struct strings family_of_module(struct arena *arena, const char *module);
