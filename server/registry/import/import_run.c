#include "registry/import/import_run.h"

#include <stdio.h>

void import_tell(struct import *import, enum import_news news, const char *format, ...)
{
    char text[2 * KIB];

    PASS_FORMAT(format, vsnprintf, text, sizeof text);
    import->totals->unplaced += news == IMPORT_UNPLACED;
    import->request->tell(news, text);
}

void import_tell_warnings(struct import *import, const char *path, const json_t *answer)
{
    EACH_JSON(warning, json_object_get(answer, "warnings"))
        import_tell(import, IMPORT_NOTE, "%s: %s", path, json_string_value(warning));
}

const char *import_path(const struct import *import, const char *path)
{
    const char *folder = import->request->folder;

    return text_format(import->op.arena, "%s%s%s", folder, text_ends(folder, "/") ? "" : "/", path);
}
