/* db/reference/torch_exports.txt has three parts, with an empty line between:
 * 1. a line for each torch: its platform, version, C++ ABI and digest, with "-" for none;
 * 2. a line for each class of symbols, with a bit for each torch that has them, six to a digit;
 * 3. one set, whose notes are two digits: the number of the symbol's class. */
#include "compat/torch_exports.h"

#include <pthread.h>
#include <sodium.h>

#include "base/buffer.h"
#include "base/digest.h"
#include "base/embedded.h"
#include "pkg/platform.h"

enum { DIGIT_BITS = 6, KEY_SIZE = 2, REST_SIZE = SYMBOL_HASH_SIZE - KEY_SIZE };

/* In the order of ASCII, so that text sorts as numbers do. */
static const char alphabet[] = "-" DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" LOWER_CASE;

uint64_t symbol_hash(const char *name)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES];
    unsigned char bytes[crypto_shorthash_BYTES];
    uint64_t hash = 0;

    crypto_shorthash(bytes, (const unsigned char *)name, strlen(name), key);
    EACH_OF(byte, bytes)
        hash = hash << 8 | *byte;
    return hash >> (64 - DIGIT_BITS * SYMBOL_HASH_SIZE);
}

void symbol_hash_spell(uint64_t hash, char digits[SYMBOL_HASH_SIZE])
{
    for (int i = SYMBOL_HASH_SIZE; i--; hash >>= DIGIT_BITS)
        digits[i] = alphabet[hash % (1 << DIGIT_BITS)];
}

int symbol_hash_compare(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

const char *torch_exports_text(struct arena *arena, struct symbol_hashes core,
                               struct symbol_hashes for_gpus)
{
    AUTO_ARENA struct arena scratch = {0};
    struct symbol_hashes noted = {0};
    struct buffer out = {.arena = arena};
    char digits[SYMBOL_HASH_SIZE], last[SYMBOL_HASH_SIZE] = "";

    /* Of a symbol that both have, the core's then comes first. */
    EACH(hash, core)
        PUSH(&scratch, noted, *hash << 1);
    EACH(hash, for_gpus)
        PUSH(&scratch, noted, *hash << 1 | 1);
    SORT(noted, symbol_hash_compare);
    EACH(entry, noted) {
        symbol_hash_spell(*entry >> 1, digits);
        if (memcmp(digits, last, sizeof last) == 0)
            continue;
        if (memcmp(digits, last, KEY_SIZE) != 0)
            buffer_format(&out, "%s%.*s", out.size ? "\n" : "", KEY_SIZE, digits);
        buffer_add_bytes(&out, digits + KEY_SIZE, REST_SIZE);
        buffer_add_char(&out, *entry & 1 ? 'g' : 'c');
        memcpy(last, digits, sizeof last);
    }
    return buffer_text(&out);
}

const char *torch_exports_digest(struct arena *arena, const char *text)
{
    enum { DIGEST_SIZE = 32 };

    return text_slice(arena, digest_sha256(arena, text, strlen(text)), DIGEST_SIZE);
}

static struct {
    struct arena arena;
    struct shipped_torches torches;
    const char *classes;
    size_t class_size;
} shipped;

static const char *unless_dash(const char *cell)
{
    return text_equal(cell, "-") ? NULL : cell;
}

static void load_shipped(void)
{
    struct arena *arena = &shipped.arena;
    const struct embedded *file = embedded_find("db/reference/torch_exports.txt");
    const char *end = strstr(file->text, "\n\n"), *set = strstr(end + 2, "\n\n") + 2;

    shipped.classes = end + 2;
    shipped.class_size = strcspn(shipped.classes, "\n") + 1;
    EACH_PIECE(line, arena, text_slice(arena, file->text, (size_t)(end - file->text)), "\n") {
        const char **cells = text_split(arena, line, " +").items;
        PUSH(arena, shipped.torches,
             {platform_tags_reach((struct strings){cells, 1}),
              dotted_parse(cells[1]),
              channel_parse(cells[2]),
              unless_dash(cells[3]),
              unless_dash(cells[4]),
              {set, file->size - (size_t)(set - file->text), (int)shipped.torches.count + 1}});
    }
}

struct shipped_torches torch_exports_shipped(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_shipped);
    return shipped.torches;
}

struct torch_exports torch_exports_by_digest(const char *digest)
{
    struct shipped_torches torches = torch_exports_shipped();

    EACH(torch, torches)
        if (text_equal(torch->digest, digest))
            return torch->exports;
    return (struct torch_exports){0};
}

static const char *note_in_line(const char *at, const char *end, const char *digits,
                                ptrdiff_t note_size)
{
    for (; end - at >= REST_SIZE + note_size; at += REST_SIZE + note_size)
        if (memcmp(at, digits + KEY_SIZE, REST_SIZE) == 0)
            return at + REST_SIZE;
    return NULL;
}

/* NULL if the set lacks the hash. A wheel's set comes from the child, and may be any text. */
static const char *find_note(struct torch_exports exports, const char *digits)
{
    const char *low = exports.set, *high = low + exports.size;

    while (low < high) {
        const char *middle = low + (high - low) / 2,
                   *before = memrchr(low, '\n', (size_t)(middle - low)),
                   *line = before ? before + 1 : low, *end = strchrnul(middle, '\n');
        int order = strncmp(digits, line, KEY_SIZE);
        if (order == 0)
            return note_in_line(line + KEY_SIZE, end, digits, exports.number ? 2 : 1);
        if (order < 0)
            high = line;
        else
            low = end + 1;
    }
    return NULL;
}

static size_t value_of(char digit)
{
    return (size_t)(strchr(alphabet, digit) - alphabet);
}

bool torch_exports_have(struct torch_exports exports, const char *digits)
{
    const char *note = find_note(exports, digits);

    if (!note || !exports.number)
        return note;

    size_t class = value_of(note[0]) << DIGIT_BITS | value_of(note[1]),
           bit = (size_t)exports.number - 1;
    return value_of(shipped.classes[class * shipped.class_size + bit / DIGIT_BITS])
               >> bit % DIGIT_BITS
           & 1;
}
