/* The top-level names that a wheel lets Python import. */
#include <ctype.h>

#include "inspect/wheel_facts.h"

enum { MAX_IMPORTS = 256, MAX_NAME_SIZE = 200 };

/* NAME.data/purelib/ and NAME.data/platlib/ are installed beside the top folders. */
static const char *installed_path(const char *path)
{
    const char *data = strstr(path, ".data/");

    if (!data || data > strchr(path, '/'))
        return path;

    const char *pure = text_after(data, ".data/purelib/");
    return pure ? pure : text_after(data, ".data/platlib/");
}

static bool is_module(const char *path)
{
    const char *extension = strrchr(path, '.');

    return extension && text_is_one_of(extension, ".py .pyc .so .pyd");
}

/* The size of the name that the path starts with, or 0 if Python could not import that. */
static size_t import_size(const char *path)
{
    size_t size = strspn(path, ALPHANUMERIC "_");
    bool whole = path[size] == '/' || (path[size] == '.' && !strchr(path, '/'));

    return whole && size <= MAX_NAME_SIZE && !isdigit((unsigned char)*path)
                   && !text_starts(path, "__pycache__/")
               ? size
               : 0;
}

void import_facts_offer(struct wheel *wheel)
{
    struct strings names = {0};

    EACH(member, *wheel->zipfile) {
        AUTO_ARENA struct arena scratch = {0};
        const char *path = installed_path(member->path);
        const char *name =
            path && is_module(path) ? text_slice(&scratch, path, import_size(path)) : "";
        if (*name && names.count < MAX_IMPORTS && !strings_contain(names, name))
            PUSH(wheel->arena, names, text_copy(wheel->arena, name));
    }
    strings_sort(names);
    wheel_offer(wheel, "imports", strings_join(wheel->arena, names, ","), SAID("source.members"));
}
