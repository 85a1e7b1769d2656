/* The child's word on symbols: a line of imports, a line of their names, and a torch's exports. */
#include "compat/torch_links.h"
#include "fuzz.h"

static void check_link(struct arena *arena, struct facts facts, struct torch_link link)
{
    if (link.answer == ANSWER_NO)
        DEMAND(strnlen(link.missing, SYMBOL_HASH_SIZE) == SYMBOL_HASH_SIZE
               && *torch_link_missing(arena, facts, link));
}

/* Whatever is put into a set is found there. */
static void check_round_trip(struct arena *arena, const char *text)
{
    struct import_group group = {"", text_split(arena, text, " \n")};
    struct symbol_hashes hashes = {0};

    EACH_STRING(name, group.names)
        PUSH(arena, hashes, symbol_hash(name));

    const char *set = torch_exports_text(arena, hashes, (struct symbol_hashes){0}),
               *symbols = torch_links_symbols(arena, (struct import_groups){&group, 1});
    struct torch_exports exports = {set, .size = strlen(set)};
    DEMAND(torch_link_exactly(symbols, dotted_parse("2.8"), exports).answer == ANSWER_YES);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *symbols = fuzz_take_line(&arena, &bytes, &size),
               *names = fuzz_take_line(&arena, &bytes, &size),
               *set = text_slice(&arena, (const char *)bytes, size), *tag = "linux_x86_64";
    struct fact facts[] = {{"torch.symbols", symbols, ""}, {"torch.names", names, ""}};
    struct package extension = {.name.platform = {&tag, 1}, .facts = {facts, COUNT_OF(facts)}};
    struct torch torch = {.release = dotted_parse("2.8")};
    struct torch_exports exports = {set, .size = strlen(set)};

    check_link(&arena, extension.facts, torch_link_exactly(symbols, torch.release, exports));
    check_link(&arena, extension.facts, torch_link_by_name(&extension, &torch));
    check_round_trip(&arena, set);
    return 0;
}
