#include "inspect/dist_info.h"

#include "base/digest.h"
#include "inspect/limits.h"
#include "inspect/tally.h"
#include "pkg/dotted.h"
#include "pkg/name.h"

#define SUFFIX ".dist-info"

static bool find_folder(struct arena *arena, const struct zipfile *zipfile, const char **folder,
                        struct error *err)
{
    EACH(member, *zipfile) {
        const char *suffix = strstr(member->path, SUFFIX "/");
        size_t size = strcspn(member->path, "/");
        if (!suffix || suffix > member->path + size)
            continue;
        if (!*folder)
            *folder = text_slice(arena, member->path, size);
        else if (strlen(*folder) != size || !text_starts(member->path, *folder))
            return FAIL(err, ERROR_INVALID,
                        "the wheel has two .dist-info folders, '%.200s' and '%.*s'; build it again "
                        "from a clean tree",
                        *folder, (int)size, member->path);
    }
    return *folder
           || FAIL(err, ERROR_INVALID,
                   "the archive has no .dist-info/METADATA, so it is not a wheel; build it with "
                   "`python -m build --wheel`");
}

static bool find_file(struct arena *arena, const struct zipfile *zipfile, const char *folder,
                      const char *name, const struct member **member, struct error *err)
{
    *member = zipfile_find(zipfile, text_format(arena, "%s/%s", folder, name));
    return *member
           || FAIL(err, ERROR_INVALID, "the wheel has no %.200s/%s; build it again", folder, name);
}

static bool check_wheel_format(const struct zipfile *zipfile, const struct member *wheel,
                               struct error *err)
{
    static const char field[] = "Wheel-Version:";
    AUTO_ARENA struct arena scratch = {0};
    struct buffer text = {.arena = &scratch};

    if (!zipfile_unpack_whole(zipfile, wheel, LIMIT_METADATA_SIZE, &text, err))
        return false;
    const char *found = strcasestr(buffer_text(&text), field);
    const char *value = found ? found + strlen(field) : "";
    return dotted_prefix(value + strspn(value, " \t"), NULL).part[0] == 1
           || FAIL(err, ERROR_INVALID,
                   "%.200s does not say Wheel-Version 1.x, the format that installers read; build "
                   "the wheel again",
                   wheel->path);
}

bool dist_info_read(struct arena *arena, const struct zipfile *zipfile, struct dist_info *info,
                    struct error *err)
{
    const struct member *metadata, *wheel;

    *info = (struct dist_info){.metadata = {.arena = arena}};
    return find_folder(arena, zipfile, &info->folder, err)
           && find_file(arena, zipfile, info->folder, "METADATA", &metadata, err)
           && find_file(arena, zipfile, info->folder, "WHEEL", &wheel, err)
           && find_file(arena, zipfile, info->folder, "RECORD", &info->record, err)
           && check_wheel_format(zipfile, wheel, err)
           && zipfile_unpack_whole(zipfile, metadata, LIMIT_METADATA_SIZE, &info->metadata, err);
}

bool dist_info_check_project(struct arena *arena, const struct dist_info *info, const char *project,
                             struct error *err)
{
    char *stem = text_slice(arena, info->folder, strlen(info->folder) - strlen(SUFFIX));

    for (char *end = strchr(stem, '\0'); end; end = strrchr(stem, '-')) {
        *end = '\0';
        if (!text_equal(name_normalize(arena, stem), project))
            continue;
        /* Installers take the first hyphen for the one before the version. */
        return !strchr(stem, '-')
               || FAIL(err, ERROR_INVALID,
                       "the folder '%.200s' has a hyphen in the project's name, which breaks pip "
                       "and uv; name it '%.200s%.200s', and build the wheel again",
                       info->folder, text_replace(arena, stem, "-", "_"),
                       info->folder + strlen(stem));
    }
    return FAIL(err, ERROR_INVALID,
                "the folder '%.200s' is not named for the project %s; build the wheel again",
                info->folder, project);
}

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

struct record_line dist_info_split_line(char *line)
{
    struct record_line split = {.path = take_field(&line)};
    const char *hash = text_after(take_field(&line), "sha256=");

    if (hash)
        read_hash(hash, &split.entry);
    if (!text_to_number(take_field(&line), &split.size))
        split.size = 0;
    split.entry.listed = true;
    return split;
}

/* False if the line names no member. */
static bool read_line(const struct zipfile *zipfile, char *line, struct record_entry *entries)
{
    struct record_line split = dist_info_split_line(line);
    char *path = split.path;
    const struct member *member = zipfile_find(zipfile, path);

    /* Old tools on Windows wrote backslashes here, but not in the archive. */
    if (!member) {
        for (char *slash = path; (slash = strchr(slash, '\\'));)
            *slash = '/';
        member = zipfile_find(zipfile, path);
    }
    if (!member)
        return text_ends(path, "/");
    if (*split.entry.sha256 || !entries[member - zipfile->items].listed)
        entries[member - zipfile->items] = split.entry;
    return true;
}

static bool needs_no_entry(const struct member *member, const struct member *record)
{
    const char *suffix = text_after(member->path, record->path);

    return text_ends(member->path, "/") || member == record
           || (suffix && text_is_one_of(suffix, ".jws .p7s"));
}

bool dist_info_read_record(struct arena *arena, const struct zipfile *zipfile,
                           const struct member *record, struct record_entry **entries,
                           struct strings *warnings, struct error *err)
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
