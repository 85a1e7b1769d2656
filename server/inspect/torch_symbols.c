#include "inspect/torch_symbols.h"

#include "compat/reference.h"

/* In the namespaces c10, at, torch and caffe2, as GCC or MSVC writes that. */
static bool is_of_cxx_interface(const char *symbol)
{
    static const char *const spaces[] = {"3c10", "2at", "5torch", "6caffe2"};

    if (*symbol == '?')
        return true; /* only those from torch's libraries are listed for Windows */
    if (!text_starts(symbol, "_Z"))
        return false;
    EACH_OF(space, spaces)
        if (text_starts(symbol + 2 + strspn(symbol + 2, "GIKNORSTVZ"), *space))
            return true;
    return false;
}

static void bound_releases(struct torch_use *use, const char *symbol)
{
    EACH_ROW(row, REFERENCE_TORCH_SYMBOLS) {
        const char *marker = pairs_get(*row, "symbol");
        size_t size = strcspn(marker, "*");
        if (strncmp(marker, symbol, size) == 0 && (marker[size] || !symbol[size]))
            torch_use_merge(use, (struct torch_use){.first = dotted_parse(pairs_get(*row, "first")),
                                                    .gone = dotted_parse(pairs_get(*row, "gone"))});
    }
}

struct torch_use torch_use_of(struct strings imports)
{
    struct torch_use use = {0};

    EACH_STRING(symbol, imports) {
        bool is_cxx = is_of_cxx_interface(symbol),
             is_stable = text_starts(symbol, "aoti_torch_") || text_starts(symbol, "torch_");
        use.has_cxx |= is_cxx;
        use.has_stable |= is_stable;
        use.has_new_abi |= is_cxx && strstr(symbol, "__cxx11");
        use.has_old_abi |= is_cxx && strstr(symbol, "RKSs");
        if (is_cxx || is_stable)
            bound_releases(&use, symbol);
    }
    return use;
}

void torch_use_merge(struct torch_use *use, struct torch_use more)
{
    use->has_cxx |= more.has_cxx;
    use->has_stable |= more.has_stable;
    use->has_old_abi |= more.has_old_abi;
    use->has_new_abi |= more.has_new_abi;
    use->first = dotted_newer(use->first, more.first);
    if (more.gone.count && (!use->gone.count || dotted_compare(more.gone, use->gone) < 0))
        use->gone = more.gone;
}
