#include "inspect/torch_symbols.h"

/* As GCC writes them. */
static bool starts_with_namespace(const char *text)
{
    static const char *const spaces[] = {"3c10", "4c10d", "2at", "5torch", "6caffe2"};

    EACH_OF(space, spaces)
        if (text_starts(text, *space))
            return true;
    return false;
}

static bool is_of_cxx_interface(const char *name)
{
    /* Only torch's libraries are read for such names, which are MSVC's. */
    if (*name == '?' || text_starts(name, "THP"))
        return true;
    if (!text_starts(name, "_Z"))
        return false;

    const char *scope = name + 2 + strspn(name + 2, "GIKNORSTVZ"),
               *cast = text_after(scope, "8pybind116detail11type_casterIN");
    return starts_with_namespace(cast ? cast : scope)
           || text_starts(scope + strspn(scope, DIGITS), "THP");
}

bool torch_symbol_is_stable(const char *name)
{
    return text_starts(name, "aoti_torch_") || text_starts(name, "torch_");
}

bool torch_symbol_is_torchs(const char *name)
{
    return is_of_cxx_interface(name) || torch_symbol_is_stable(name);
}

struct torch_use torch_use_of(struct arena *arena, const struct binary *binary)
{
    struct torch_use use = {0};

    EACH_STRING(name, binary->imports) {
        if (!torch_symbol_is_torchs(name))
            continue;
        PUSH(arena, use.imports, text_copy(arena, name));
        use.has_new_abi |= strstr(name, "__cxx11") != NULL;
        use.has_old_abi |= strstr(name, "RKSs") != NULL;
    }
    PUSH_ALL(arena, use.exports, binary->exports);
    return use;
}
