#include "formats/request_file.h"

#include <fnmatch.h>

#include "base/file.h"
#include "formats/lockfile.h"
#include "formats/request_lines.h"
#include "formats/saved_text.h"
#include "formats/toml.h"
#include "formats/toml_lines.h"
#include "pkg/name.h"

enum { MAX_EXTRAS = 32 };

static const struct format {
    const char *names; /* patterns, with spaces between */
    const char *title;
    toml_lines_reader *read;
    const char *cure; /* for one that is refused */
} formats[] = {
    {"pylock.toml pylock.*.toml", "pylock", .read = toml_lines_of_pylock},
    {"uv.lock *.py.lock", "uv-lock", .read = toml_lines_of_uv_lock},
    {"poetry.lock", "poetry-lock", .read = toml_lines_of_poetry_lock},
    {"pdm.lock", "PDM's lock", toml_lines_of_poetry_lock, "give what 'pdm export' writes"},
    {"pixi.*", "pixi's file", .cure = "list its PyPI packages in a requirements file"},
    {"*.toml", "pyproject", .read = toml_lines_of_project},
    {"*.yml *.yaml", "YAML, as a conda environment is",
     .cure = "list its PyPI packages in a requirements file"},
    {"pipfile pipfile.lock", "Pipenv's file", .cure = "give what 'pipenv requirements' writes"},
    {"setup.py setup.cfg", "setuptools' file", .cure = "install its folder instead"},
    {"*.py *.ipynb *.json *.cfg *.ini *.sh dockerfile", "no list of requirements",
     .cure = "give a requirements file, pyproject.toml or a lock"},
};

/* NULL for a requirements file, which may have any other name. */
static const struct format *format_of(struct arena *arena, const char *name)
{
    EACH_OF(format, formats)
        EACH_PIECE(pattern, arena, format->names, " ")
            if (fnmatch(pattern, text_lower(arena, name), 0) == 0)
                return format;
    return NULL;
}

/* A lock is often copied under another name. */
static const struct format *format_by_content(struct arena *arena, const char *text)
{
    const char *lines = text_format(arena, "\n%s", text);

    if (strstr(lines, "\n[[packages]]"))
        return format_of(arena, "pylock.toml");
    if (!strstr(lines, "\n[[package]]"))
        return NULL;
    return format_of(arena, strstr(lines, "\n[metadata]") ? "poetry.lock" : "uv.lock");
}

static bool read_bytes(struct arena *arena, const char *name, const char *bytes, size_t size,
                       struct request_file *file, struct error *err)
{
    const struct format *format = format_of(arena, name);
    const char *text;
    json_t *document;

    if (format && format->cure && !(format->read && file->wants_all_pins))
        return FAIL(err, ERROR_INVALID, "it is %s, which is not read; %s", format->title,
                    format->cure);
    if (!saved_text_decode(arena, bytes, size, &text, err))
        return false;
    if (!format || format->read == toml_lines_of_project) {
        const struct format *lock = format_by_content(arena, text);
        format = lock ? lock : format;
    }
    file->format = format ? format->title : "requirements";
    if (!format) {
        file->lines = request_lines_split(arena, text);
        return true;
    }
    /* Typographic quotes may stand in its strings, so it is not made plain. */
    return toml_parse(arena, text_slice(arena, bytes, size), &document, err)
           && format->read(&(struct toml_lines){arena, file, err}, document);
}

bool request_file_read(struct arena *arena, const char *bytes, size_t size,
                       struct request_file *file, struct error *err)
{
    const char *name = text_base_name(text_replace(arena, file->path, "\\", "/"));

    return read_bytes(arena, name, bytes, size, file, err)
           || FAIL(err, err->kind, "%.200s: %s", name, err->message);
}

bool request_file_load(struct arena *arena, struct request_file *file, struct error *err)
{
    struct buffer bytes = {.arena = arena};
    AUTO_FD int fd = -1;
    uint64_t size;

    return file_open(file->path, &fd, &size, err)
           && file_read_rest(fd, LOCKFILE_MAX_SIZE, &bytes, err)
           && request_file_read(arena, buffer_text(&bytes), bytes.size, file, err);
}

bool request_file_read_json(struct arena *arena, json_t *fields, struct request_file *file,
                            struct error *err)
{
    const char *text = json_text_at(fields, "text");
    json_t *extras = json_object_get(fields, "extras");

    *file = (struct request_file){json_text_at(fields, "filename"),
                                  .extras = json_to_strings(arena, extras)};
    if (!json_check_keys(fields, "filename text extras", err))
        return false;
    if (!text || !file->path || (extras && !json_is_array(extras))
        || file->extras.count != json_array_size(extras) || file->extras.count > MAX_EXTRAS)
        return FAIL(err, ERROR_INVALID,
                    "give filename and text as strings, and any extras as a list of up to %d",
                    MAX_EXTRAS);
    EACH(extra, file->extras)
        if (!name_parse(arena, *extra, extra, err))
            return false;
    return request_file_read(arena, text, strlen(text), file, err);
}
