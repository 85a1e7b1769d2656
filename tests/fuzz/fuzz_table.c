/* Tables of builds, from their bytes on. */
#include "base/utf8.h"
#include "formats/saved_text.h"
#include "formats/table.h"
#include "fuzz.h"
#include "pkg/fact_input.h"
#include "pkg/filename.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct table table;
    struct filename name;
    struct facts declared;
    struct error err;
    const char *text;

    bool is_text = saved_text_decode(&arena, (const char *)bytes, size, &text, &err);
    DEMAND(is_text == utf8_is_valid((const char *)bytes, size));
    if (!is_text)
        return 0;
    DEMAND(utf8_is_valid(text, strlen(text)) && !strchr(text, '\r'));
    if (!table_parse(&arena, text,
                     (struct strings){(const char *[]){"demo-1.0-py3-none-any.whl"}, 1}, &table,
                     &err))
        return 0;
    EACH(row, table) {
        DEMAND(row->line && *table_row_title(&arena, row));
        DEMAND(!row->filename || filename_parse(&arena, row->filename, &name, &err));
        DEMAND(row->problem || row->filename || row->folders.count || row->versions.count
               || row->release);
        /* An import also looks at a row with a problem, to hold its files back. */
        DEMAND(fact_input_declaration(&arena, row->fields, &declared, &err) || row->problem);
    }
    return 0;
}
