/* Requirements, which end up in commands: none may pass for one of pip's options. */
#include "formats/request_lines.h"
#include "formats/saved_text.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct request_lines lines = {0};
    struct error err;
    const char *text;

    if (!saved_text_decode(&arena, (const char *)bytes, size, &text, &err)
        || !request_lines_read(&arena, text, &lines, &err))
        return 0;
    EACH(line, lines) {
        DEMAND(strchr(ALPHANUMERIC, *line->text) && !strpbrk(line->text, "\r\n"));
        DEMAND(specifiers_meet(&line->versions, &lines.items->versions)
               == specifiers_meet(&lines.items->versions, &line->versions));
    }
    return 0;
}
