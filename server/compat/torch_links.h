/* Whether a torch has every symbol that an extension imports from it.
 *
 * The fact torch.symbols has a word for each group of members. A word is a tag, a colon and, for
 * each symbol, its hash and then '+' if its name is of the new C++ ABI, or else '.'. The tag is
 * empty for the members that it always loads, "?" for one that it may do without, and a release
 * such as "2.8" for one that it loads only beside that. The word "!:" says that its
 * kernels, or whole folders, are such members, so that it is of doubtful use beside other releases;
 * "~:" that some member was not read. torch.names has the names, compressed. */
#pragma once

#include "compat/torch_builds.h"

#define TORCH_OPTIONAL_TAG "?"
#define TORCH_CHOICE_TAG "!"
#define TORCH_PARTIAL_TAG "~"

enum { TORCH_MAX_IMPORTS = 4000 };

struct import_group {
    const char *tag;
    struct strings names;
};

struct import_groups LIST_OF(struct import_group);

/* The values of the two facts. The groups must not have more than TORCH_MAX_IMPORTS in all. */
const char *torch_links_symbols(struct arena *arena, struct import_groups groups);
const char *torch_links_names(struct arena *arena, struct import_groups groups);

struct torch_link {
    enum answer answer;
    const char *missing; /* if that is no: where a hash stands in torch.symbols */
};

/* The best and the worst of several answers. */
struct link_range {
    struct torch_link best, worst;
    size_t count;
};

void link_range_add(struct link_range *range, struct torch_link link);

/* What all of them say; unknown if they differ, or if there are none. */
struct torch_link link_range_agreed(struct link_range range);

/* With this very torch. `symbols` is the fact. */
struct torch_link torch_link_exactly(const char *symbols, struct dotted release,
                                     struct torch_exports exports);

/* The C++ ABI of what it loads beside that release, as torch_abi_named gives it; or NULL. */
const char *torch_link_abi(struct facts facts, struct dotted release);

/* With the torch that is named, by the shipped exports. Unknown without the fact. */
struct torch_link torch_link_by_name(const struct package *extension, const struct torch *torch);

/* The name of the missing symbol. */
const char *torch_link_missing(struct arena *arena, struct facts facts, struct torch_link link);

/* The releases on PyPI that it links with, or may, as a specifier. NULL for all and for none. */
const char *torch_link_releases(struct arena *arena, const struct package *extension);
