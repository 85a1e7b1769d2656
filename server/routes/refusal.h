/* Errors as answers. */
#pragma once

#include "routes/call.h"

/* Answers with the request's error. */
void refusal_answer(struct call *call);
