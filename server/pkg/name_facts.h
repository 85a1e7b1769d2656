/* The facts that publishers write into names: +cu121torch2.1, +cpu, cupy-cuda92. */
#pragma once

#include "pkg/facts.h"

/* Offers what a normalised local version says. Returns the part that says nothing known. */
const char *name_facts_of_local(struct arena *arena, const char *local, struct facts *facts,
                                struct strings *warnings);

/* Offers what a folder's name says, as in "v1.8.0_cu90" or "CUDA 9.0". */
void name_facts_of_folder(struct arena *arena, const char *name, struct facts *facts);

/* Offers what a normalised project name says. */
void name_facts_of_project(struct arena *arena, const char *project, struct facts *facts,
                           struct strings *warnings);

/* Does one of its words name CUDA, as "cu12" does? */
bool name_facts_project_says_cuda(const char *project);
