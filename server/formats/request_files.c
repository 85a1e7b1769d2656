#include "formats/request_files.h"

#include <limits.h>
#include <stdlib.h>

#include "formats/request_file.h"

enum { MAX_FILES = 200 };

/* The path that follows -r or -c, however it is spelt; or NULL. */
static const char *included_by(struct arena *arena, const char *line, const char *letter,
                               const char *word)
{
    const char *rest = text_after(line, word) ? text_after(line, word) : text_after(line, letter);

    if (!rest)
        return NULL;
    rest += strspn(rest, "= ");
    if (*rest == '"' || *rest == '\'')
        return text_slice(arena, rest + 1, strcspn(rest + 1, "\"'"));
    return rest;
}

static bool take_line(struct arena *arena, const char *path, const char *line,
                      struct request_lines *lines, struct error *err)
{
    /* It takes wheels where there are any. */
    if (text_is_one_of(line, "--prefer-binary --require-hashes")
        || text_starts(line, "--only-binary"))
        return true;
    if (!request_lines_read(arena, line, lines, err))
        return FAIL(err, err->kind, "%s: %s", path, err->message);
    return !(lines->passed_over.count || (lines->count && lines->items[lines->count - 1].is_url))
           || FAIL(err, ERROR_INVALID,
                   "%s: '%.200s' cannot be obeyed here; add its index or page as an upstream, or "
                   "upload its file, and take the line out",
                   path, line);
}

bool request_files_take(struct arena *arena, const char *title, const char *text,
                        struct request_lines *lines, struct error *err)
{
    struct strings all = request_lines_split(arena, text);

    EACH_STRING(line, all)
        if (!take_line(arena, title, line, lines, err))
            return false;
    return true;
}

static bool follow(struct arena *arena, const char *path, bool constrains,
                   struct request_files *files, struct error *err)
{
    struct request_file file = {.path = path};
    char real[PATH_MAX];
    const char *key = text_format(arena, "%d%s", constrains, realpath(path, real) ? real : path);

    if (strings_contain(files->followed, key))
        return true;
    if (files->followed.count == MAX_FILES)
        return FAIL(err, ERROR_TOO_LARGE, "over %d files include each other; join them", MAX_FILES);
    PUSH(arena, files->followed, key);
    if (!request_file_load(arena, &file, err))
        return false;
    PUSH_ALL(arena, files->warnings, file.warnings);
    EACH_STRING(line, file.lines) {
        const char *bounds = included_by(arena, line, "-c", "--constraint"),
                   *other = bounds ? bounds : included_by(arena, line, "-r", "--requirement");
        if (!other || strstr(other, "://")) {
            if (!take_line(arena, path, line, constrains ? &files->constraints : &files->lines,
                           err))
                return false;
            continue;
        }
        if (*other != '/')
            other = text_format(arena, "%.*s%s", (int)(text_base_name(path) - path), path, other);
        if (!follow(arena, other, bounds != NULL, files, err))
            return false;
    }
    return true;
}

bool request_files_follow(struct arena *arena, const char *path, struct request_files *files,
                          struct error *err)
{
    files->constraints.most = 4 * REQUEST_LINES_MAX;
    return follow(arena, path, false, files, err);
}
