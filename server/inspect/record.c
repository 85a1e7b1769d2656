#include "inspect/record.h"

#include "base/digest.h"
#include "inspect/limits.h"
#include "inspect/tally.h"

/* Cuts the next CSV field off a line, and unquotes it in place. */
static char *take_field(char **line)
{
    char *field = *line, *in = field, *out = field;

    for (bool quoted = false; *in && (quoted || *in != ','); in++) {
        if (*in != '"')
            *out++ = *in;
        else if (quoted && in[1] == '"')
            *out++ = *in++;
        else
            quoted = !quoted;
    }
    *line = in + (*in == ',');
    *out = '\0';
    return field;
}

/* The format asks for URL-safe base64, but some tools write the other alphabet, or hexadecimal. */
static void read_hash(const char *text, struct record_entry *entry)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ" LOWER_CASE DIGITS "-_+/";
    unsigned bits = 0, bit_count = 0;
    size_t size = 0;

    if (digest_is_sha256(text)) {
        memcpy(entry->sha256, text, sizeof entry->sha256);
        return;
    }
    /* A hash that is cut short, or is none at all, still has to differ from the member's. */
    memset(entry->sha256, '?', sizeof entry->sha256 - 1);
    for (const char *digit; *text && (digit = strchr(digits, *text)); text++) {
        unsigned value = (unsigned)(digit - digits);
        bits = bits << 6 | (value < 64 ? value : value - 2);
        for (bit_count += 6; bit_count >= 4 && size < sizeof entry->sha256 - 1; bit_count -= 4)
            entry->sha256[size++] = (DIGITS "abcdef")[bits >> (bit_count - 4) & 15];
    }
}

/* False if the line names no member. */
static bool read_line(const struct zipfile *zipfile, char *line, struct record_entry *entries)
{
    char *path = take_field(&line);
    const char *hash = text_after(take_field(&line), "sha256=");
    const struct member *member = zipfile_find(zipfile, path);

    /* Old tools on Windows wrote backslashes here, but not in the archive. */
    if (!member) {
        for (char *slash = path; (slash = strchr(slash, '\\'));)
            *slash = '/';
        member = zipfile_find(zipfile, path);
    }
    if (!member)
        return text_ends(path, "/");
    entries[member - zipfile->items].listed = true;
    if (hash)
        read_hash(hash, &entries[member - zipfile->items]);
    return true;
}

static bool needs_no_entry(const struct member *member, const struct member *record)
{
    const char *suffix = text_after(member->path, record->path);

    return text_ends(member->path, "/") || member == record
           || (suffix && text_is_one_of(suffix, ".jws .p7s"));
}

bool record_read(struct arena *arena, const struct zipfile *zipfile, const struct member *record,
                 struct record_entry **entries, struct strings *warnings, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct buffer text = {.arena = &scratch};
    struct tally absent = {0}, unlisted = {0};

    *entries = arena_alloc(arena, zipfile->count * sizeof **entries);
    if (!record) /* a bundle has none */
        return true;
    if (!zipfile_unpack_whole(zipfile, record, LIMIT_DIRECTORY_SIZE, &text, err))
        return false;
    for (char *rest = buffer_text(&text), *line; (line = strsep(&rest, "\r\n"));)
        if (*line && !read_line(zipfile, line, *entries))
            tally_add(arena, &absent, line);
    EACH(member, *zipfile)
        if (!(*entries)[member - zipfile->items].listed && !needs_no_entry(member, record))
            tally_add(arena, &unlisted, member->path);
    tally_warn(arena, absent, "warning.record-absent", warnings);
    tally_warn(arena, unlisted, "warning.record-unlisted", warnings);
    return true;
}
