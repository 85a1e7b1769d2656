/* What an extension's members import from torch, in the groups of compat/torch_links.h. */
#pragma once

#include "inspect/wheel_facts.h"

/* Offers torch.imports, torch.symbols and torch.names; or, if there are too many, nothing. */
MUST_CHECK bool torch_imports_offer(struct wheel *wheel, const char *source);
