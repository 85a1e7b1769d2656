/* Requirements, which end up in commands: none may pass for one of pip's options. */
#include "formats/saved_text.h"
#include "formats/wishes.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct wishes wishes = {0};
    struct error err;
    const char *text;

    if (!saved_text_decode(&arena, (const char *)bytes, size, &text, &err)
        || !wishes_read(&arena, text, &wishes, &err))
        return 0;
    EACH(wish, wishes) {
        DEMAND(strchr(ALPHANUMERIC, *wish->text) && !strpbrk(wish->text, "\r\n"));
        DEMAND(specifiers_meet(&wish->versions, &wishes.items->versions)
               == specifiers_meet(&wishes.items->versions, &wish->versions));
    }
    return 0;
}
