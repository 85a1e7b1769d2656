/* Errors as answers. */
#pragma once

#include "routes/call.h"

/* Answers with the request's error. */
void refusal_answer(struct call *call);
/* The same, with the keys "message" and "errors" of PyPI's refusals, unless `code` is NULL. */
void refusal_answer_with_code(struct call *call, const char *code);
