/* What the finder asks of a visitor, and the fields that take the answers. */
#pragma once

#include "pages/pages.h"

struct questions {
    bool gpu, platform, python;
};

static inline bool find_questions_remain(struct questions open)
{
    return open.gpu || open.platform || open.python;
}

/* The paste, followed by the fields and by what the paste implies, as selectors. */
MUST_CHECK bool find_questions_read(const struct page *page, const char **text);

/* `machine` and `build` are described, as in an answer. */
struct questions find_questions_of_machine(const json_t *machine);
void find_questions_add_build(struct arena *arena, const json_t *machine, const json_t *build,
                              struct questions *open);

/* Adds what the templates of the fields take, and which of them are asked. */
void find_questions_show(const struct page *page, struct questions open, json_t *data);
