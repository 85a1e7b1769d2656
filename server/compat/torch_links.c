#include "compat/torch_links.h"

#include <sodium.h>
#include <zstd.h>

#include "base/utf8.h"
#include "pkg/platform.h"

enum { ENTRY_SIZE = SYMBOL_HASH_SIZE + 1, MAX_NAMES_SIZE = 256 * KIB };
enum { BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

const char *torch_links_symbols(struct arena *arena, struct import_groups groups)
{
    struct buffer out = {.arena = arena};
    char entry[ENTRY_SIZE];

    EACH(group, groups) {
        buffer_format(&out, "%s%s:", out.size ? " " : "", group->tag);
        EACH_STRING(name, group->names) {
            symbol_hash_spell(symbol_hash(name), entry);
            entry[SYMBOL_HASH_SIZE] = strstr(name, "cxx11") ? '+' : '.';
            buffer_add_bytes(&out, entry, sizeof entry);
        }
    }
    return buffer_text(&out);
}

const char *torch_links_names(struct arena *arena, struct import_groups groups)
{
    enum { LEVEL = 12, MAX_PACKED_SIZE = 24 * KIB };
    AUTO_ARENA struct arena scratch = {0};
    struct buffer names = {.arena = &scratch};
    unsigned char *packed = arena_alloc(&scratch, MAX_PACKED_SIZE);

    EACH(group, groups)
        EACH_STRING(name, group->names)
            buffer_format(&names, "%s\n", name);

    size_t size = ZSTD_compress(packed, MAX_PACKED_SIZE, buffer_text(&names), names.size, LEVEL);
    if (ZSTD_isError(size) || names.size > MAX_NAMES_SIZE)
        return NULL;

    size_t room = sodium_base64_encoded_len(size, BASE64);
    return sodium_bin2base64(arena_alloc(arena, room), room, packed, size, BASE64);
}

/* Empty if they are damaged. */
static const char *unpack_names(struct arena *arena, const char *text)
{
    size_t size = strlen(text);
    unsigned char *packed = arena_alloc(arena, size + 1);

    if (sodium_base642bin(packed, size, text, size, NULL, &size, NULL, BASE64) != 0)
        return "";

    unsigned long long whole = ZSTD_getFrameContentSize(packed, size);
    if (whole > MAX_NAMES_SIZE)
        return "";

    char *names = arena_alloc(arena, whole + 1);
    return ZSTD_isError(ZSTD_decompress(names, whole, packed, size)) ? "" : names;
}

const char *torch_link_missing(struct arena *arena, struct facts facts, struct torch_link link)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *packed = facts_get(facts, "torch.names");
    char digits[SYMBOL_HASH_SIZE];

    EACH_PIECE(name, &scratch, packed ? unpack_names(&scratch, packed) : "", "\n") {
        symbol_hash_spell(symbol_hash(name), digits);
        if (memcmp(digits, link.missing, sizeof digits) == 0) {
            char *copy = text_copy(arena, name);
            utf8_make_printable(copy);
            return copy;
        }
    }
    return text_format(arena, "#%.*s", SYMBOL_HASH_SIZE, link.missing);
}

/* Exports, and how far they stand for the torch that is meant. */
struct target_torch {
    struct dotted release;
    struct torch_exports exports;
    bool is_only_akin;  /* the same source, but built for another maker */
    bool lacks_new_abi; /* while the one that is meant has it */
    bool has_same_core; /* as one for CUDA has, which only adds libraries */
};

/* Such a symbol is torch's own, and no maker's or other library's. */
static bool is_in_some_release(const char *entry)
{
    struct shipped_torches torches = torch_exports_shipped();

    EACH(torch, torches)
        if (torch->channel.accelerator == ACCELERATOR_NONE
            && torch_exports_have(torch->exports, entry))
            return true;
    return false;
}

/* `has_other_sources` if a library that was not read may define a symbol. */
static struct torch_link link_group(const char *entry, const char *end, bool has_other_sources,
                                    const struct target_torch *torch)
{
    bool is_doubtful = (torch->is_only_akin && !torch->has_same_core) || torch->lacks_new_abi;

    for (; end - entry >= ENTRY_SIZE; entry += ENTRY_SIZE) {
        if ((torch->lacks_new_abi && entry[SYMBOL_HASH_SIZE] == '+')
            || torch_exports_have(torch->exports, entry))
            continue;
        if (!(has_other_sources || torch->is_only_akin) || is_in_some_release(entry))
            return (struct torch_link){ANSWER_NO, entry};
        is_doubtful = true;
    }
    return (struct torch_link){.answer = is_doubtful ? ANSWER_UNKNOWN : ANSWER_YES};
}

void link_range_add(struct link_range *range, struct torch_link link)
{
    if (!range->count || link.answer < range->best.answer)
        range->best = link;
    if (!range->count++ || link.answer > range->worst.answer)
        range->worst = link;
}

struct torch_link link_range_agreed(struct link_range range)
{
    if (range.count && range.best.answer == range.worst.answer)
        return range.worst;
    return (struct torch_link){.answer = ANSWER_UNKNOWN};
}

/* Without exports, all that can be said is whether it loads anything beside that release. */
static struct torch_link link_groups(const char *symbols, const struct target_torch *torch)
{
    struct link_range needed = {0}, optional = {0}, chosen = {0};
    bool must_choose = false, is_partial = strstr(symbols, TORCH_PARTIAL_TAG ":");

    for (const char *tag = symbols, *colon; (colon = strchr(tag, ':'));) {
        const char *end = strchrnul(colon, ' ');
        bool is_optional = text_starts(tag, TORCH_OPTIONAL_TAG);
        struct dotted release = dotted_prefix(tag, NULL);
        struct link_range *range = is_optional ? &optional : &needed;
        struct torch_link link = {.answer = ANSWER_UNKNOWN};

        must_choose |= text_starts(tag, TORCH_CHOICE_TAG);
        tag = end + (*end == ' ');
        if (end == colon + 1 || dotted_compare(release, torch->release) != 0)
            continue;
        if (torch->exports.set)
            link = link_group(colon + 1, end, is_optional || is_partial, torch);
        link_range_add(release.count ? &chosen : range, link);
    }
    /* Those for one release differ in their channel, and it takes the one that suits. */
    if (chosen.count)
        link_range_add(&needed, chosen.best);
    else if (must_choose)
        link_range_add(&needed, link_range_agreed(chosen));
    if (needed.count && optional.worst.answer == ANSWER_NO)
        link_range_add(&needed, (struct torch_link){.answer = ANSWER_UNKNOWN});
    else if (optional.count)
        link_range_add(&needed, link_range_agreed(optional));
    if (is_partial)
        link_range_add(&needed, (struct torch_link){.answer = ANSWER_UNKNOWN});
    return needed.worst;
}

struct torch_link torch_link_exactly(const char *symbols, struct dotted release,
                                     struct torch_exports exports)
{
    return link_groups(symbols, &(struct target_torch){release, .exports = exports});
}

/* Copies for several releases may span the change of ABI, so that the wheel has no label. */
const char *torch_link_abi(struct facts facts, struct dotted release)
{
    const char *label = torch_abi_named(facts_get(facts, TORCH_ABI_LABEL)),
               *symbols = facts_get(facts, "torch.symbols");
    char old_check[SYMBOL_HASH_SIZE];
    bool has_old = false, has_new = false;

    if (label || !symbols || !release.count)
        return label;
    /* Nearly every extension imports this, through TORCH_CHECK. */
    symbol_hash_spell(symbol_hash("_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"), old_check);
    for (const char *tag = symbols, *colon; (colon = strchr(tag, ':'));) {
        const char *end = strchrnul(colon, ' ');
        struct dotted own = dotted_prefix(tag, NULL);

        tag = end + (*end == ' ');
        if (!own.count || dotted_compare(own, release) != 0)
            continue;
        for (const char *entry = colon + 1; end - entry >= ENTRY_SIZE; entry += ENTRY_SIZE) {
            has_new |= entry[SYMBOL_HASH_SIZE] == '+';
            has_old |= memcmp(entry, old_check, sizeof old_check) == 0;
        }
    }
    if (has_old == has_new)
        return NULL;
    return has_new ? "true" : "false";
}

/* What the shipped exports are asked about. */
struct question {
    const char *symbols, *abi;
    uint64_t reach;
    struct dotted release;
    enum accelerator maker;
};

static struct torch_link link_with_shipped(const struct question *asked,
                                           const struct shipped_torch *torch, bool is_only_akin)
{
    bool has_other_abi = asked->abi && torch->abi && !text_equal(asked->abi, torch->abi);

    /* A name does not tell that it is of the old ABI, so none of them can be looked up. */
    if (has_other_abi && text_equal(asked->abi, "false"))
        return (struct torch_link){.answer = ANSWER_UNKNOWN};
    return link_groups(asked->symbols,
                       &(struct target_torch){torch->release, torch->exports, is_only_akin,
                                              has_other_abi, asked->maker == ACCELERATOR_CUDA});
}

/* A minor's last patch stands for those that have no exports of their own. */
static struct link_range link_with_release(const struct question *asked, enum accelerator maker)
{
    struct shipped_torches torches = torch_exports_shipped();
    const struct shipped_torch *last = NULL;
    struct link_range range = {0};

    EACH(torch, torches) {
        if (!(torch->reach & asked->reach) || torch->channel.accelerator != maker
            || dotted_compare(dotted_cut(asked->release, 2), torch->release) != 0)
            continue;
        last = torch;
        if (dotted_compare(asked->release, torch->release) == 0)
            link_range_add(&range, link_with_shipped(asked, torch, maker != asked->maker));
    }
    if (last && !range.count)
        link_range_add(&range, link_with_shipped(asked, last, maker != asked->maker));
    return range;
}

static uint64_t reach_of(const char *tag)
{
    return platform_tags_reach((struct strings){&tag, 1});
}

/* Torch's libraries for CUDA have the same names on both of Linux's architectures. */
static bool links_on_x86(struct question asked)
{
    if (asked.maker != ACCELERATOR_CUDA || !(asked.reach & reach_of("linux_aarch64")))
        return false;
    asked.reach = reach_of("linux_x86_64");
    return link_range_agreed(link_with_release(&asked, asked.maker)).answer == ANSWER_YES;
}

/* The builds for one maker export the same, whatever its version. For a maker that PyPI has no
 * build for, the one for the CPU is akin. */
static struct torch_link link_by_table(const struct question *asked)
{
    struct link_range range = link_with_release(asked, asked->maker);

    if (range.count)
        return link_range_agreed(range);

    struct torch_link link = link_range_agreed(link_with_release(asked, ACCELERATOR_NONE));
    if (link.answer == ANSWER_UNKNOWN && links_on_x86(*asked))
        link.answer = ANSWER_YES;
    return link;
}

/* The stable interface has the same names everywhere, and loses none. So the fullest builds speak
 * for all, and for later releases. */
static struct torch_link link_stable(struct question asked, const struct torch *torch)
{
    struct shipped_torches torches = torch_exports_shipped();
    struct dotted minor = dotted_cut(torch->release, 2), latest = {0};

    asked.reach = reach_of("linux_x86_64");
    asked.maker = ACCELERATOR_CUDA;
    /* A pre-release may have the symbols of either neighbour. */
    EACH(shipped, torches)
        if (dotted_compare(shipped->release, minor) < (torch->is_prerelease ? 0 : 1))
            latest = shipped->release;
    if (!latest.count)
        return (struct torch_link){.answer = ANSWER_UNKNOWN};
    asked.release = latest;

    struct torch_link link = link_by_table(&asked);
    if (link.answer == ANSWER_NO && (dotted_compare(latest, minor) != 0 || torch->is_custom))
        link.answer = ANSWER_UNKNOWN;
    return link;
}

struct torch_link torch_link_by_name(const struct package *extension, const struct torch *torch)
{
    struct facts facts = extension->facts;
    struct question asked = {
        facts_get(facts, "torch.symbols"), torch_link_abi(facts, torch->release),
        platform_tags_reach(extension->name.platform), torch->release, torch->channel.accelerator};
    struct torch_link link = {.answer = ANSWER_UNKNOWN};

    if (!asked.symbols)
        return link;
    if (torch_link_exactly(asked.symbols, torch->release, (struct torch_exports){0}).answer
        == ANSWER_YES)
        return (struct torch_link){.answer = ANSWER_YES};
    /* Without a channel, a torch for the extension's own maker is meant, or else PyPI's. */
    if (!asked.maker && facts_serve_gpu(facts)) {
        asked.maker = facts_accelerator(facts);
    } else if (!asked.maker) {
        asked.maker = ACCELERATOR_NONE;
        if (!torch->is_prerelease && !torch->is_custom
            && link_by_table(&asked).answer != ANSWER_YES)
            asked.maker = ACCELERATOR_CUDA;
    }
    if (!torch->is_prerelease && !torch->is_custom)
        link = link_by_table(&asked);
    if (link.answer == ANSWER_UNKNOWN && facts_say(facts, "torch.imports", "stable"))
        link = link_stable(asked, torch);
    return link;
}

static bool may_link_on_pypi(const struct package *extension, const struct shipped_torch *torch)
{
    const char *abi = torch_link_abi(extension->facts, torch->release);

    return (!abi || !torch->abi || text_equal(abi, torch->abi))
           && torch_link_by_name(extension,
                                 &(struct torch){.release = dotted_cut(torch->release, 2)})
                      .answer
                  != ANSWER_NO;
}

const char *torch_link_releases(struct arena *arena, const struct package *extension)
{
    struct shipped_torches torches = torch_exports_shipped();
    uint64_t reach = platform_tags_reach(extension->name.platform);
    struct strings clauses = {0}, lacking = {0}; /* the minors since the last that links */
    const char *previous = NULL;
    bool has_linked = false;

    EACH(torch, torches) {
        if (!(torch->reach & reach) || torch->channel.accelerator != ACCELERATOR_NONE)
            continue;

        const char *minor = dotted_text(arena, dotted_cut(torch->release, 2));
        if (text_equal(minor, previous))
            continue;
        previous = minor;
        if (!may_link_on_pypi(extension, torch)) {
            PUSH(arena, lacking, minor);
            continue;
        }
        if (!has_linked && lacking.count)
            PUSH_FORMAT(arena, clauses, ">=%s", minor);
        for (size_t i = 0; has_linked && i < lacking.count; i++)
            PUSH_FORMAT(arena, clauses, "!=%s.*", lacking.items[i]);
        lacking = (struct strings){0};
        has_linked = true;
    }
    if (has_linked && lacking.count)
        PUSH_FORMAT(arena, clauses, "<%s", lacking.items[0]);
    return clauses.count ? strings_join(arena, clauses, ",") : NULL;
}
