/* What a page makes of outside text: Markdown, messages to translate and Accept-Language. */
#include "base/message.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "render/language.h"
#include "render/markdown.h"

#define TAGS                                                                                       \
    "p a em strong del code pre blockquote ul ol li hr br h3 h4 h5 h6 table thead tbody tr th td"

static void check_tag(struct arena *arena, const char *tag)
{
    struct strings parts = text_fields(arena, tag, '"');
    const char *name = text_slice(arena, tag + (*tag == '/'), strcspn(tag + (*tag == '/'), " "));

    DEMAND(text_is_one_of(name, TAGS) && parts.count % 2 == 1);
    for (size_t i = 0; i + 1 < parts.count; i += 2) {
        const char *attribute = strrchr(parts.items[i], ' ');
        const char *value = text_lower(arena, parts.items[i + 1]);
        DEMAND(attribute
               && text_is_one_of(attribute + 1, "href= title= rel= class= start= align="));
        DEMAND(!text_equal(attribute, " href=") || text_starts(value, "http://")
               || text_starts(value, "https://") || text_starts(value, "mailto:"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    char *text = text_slice(&arena, (const char *)bytes, size);
    struct buffer html = {.arena = &arena};

    DEMAND(language_preferred(&arena, text));

    utf8_repair(text);
    /* As stored or as a child sends it, and then as an argument. */
    DEMAND(message_words(&arena, "zh", text_format(&arena, SAID("warning.contradiction%s"), text)));
    DEMAND(text_equal(message_words(&arena, NULL, SAY(&arena, "part.text", text)), text));

    markdown_render(&html, text);
    for (const char *at = buffer_text(&html); (at = strchr(at, '<')); at++)
        check_tag(&arena, text_slice(&arena, at + 1, strcspn(at + 1, ">")));
    return 0;
}
