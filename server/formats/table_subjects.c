/* Which files a row of a table is about. */
#include "formats/table_cells.h"
#include "pkg/filename.h"
#include "pkg/python.h"

/* Of the files, versions or Pythons of one row. */
enum { MAX_ITEMS = 64 };

/* The wheel or sdist that a name, path or URL leads to; or NULL. */
static const char *file_named(struct arena *arena, const char *reference)
{
    const char *name =
        filename_repair(arena, text_slice(arena, reference, strcspn(reference, "?#")));
    const char *spellings[] = {text_replace(arena, name, ".WHL", ".whl"),
                               text_format(arena, "%s.whl", name)};
    struct filename parsed;

    EACH_OF(spelling, spellings)
        if (filename_parse(arena, *spelling, &parsed, ERROR_IGNORED)
            && (parsed.kind != FILE_WHEEL || !text_has_only(parsed.python.items[0], DIGITS)))
            return *spelling;
    return NULL;
}

static struct strings parts_of_path(struct arena *arena, const char *path)
{
    const char *lower = text_lower(arena, text_slice(arena, path, strcspn(path, "?#")));

    return text_split(arena, text_starts(lower, "./") ? lower + 1 : lower, "/\\");
}

static void add_named(struct arena *arena, struct strings references, struct table_files *files)
{
    AUTO_ARENA struct arena scratch = {0};

    for (size_t i = 0; i < references.count && i <= MAX_ITEMS; i++) {
        const char *name = file_named(&scratch, references.items[i]);
        if (!name)
            continue;
        struct strings folders = parts_of_path(arena, references.items[i]);
        folders.count -= folders.count > 0;
        PUSH(arena, *files, {text_copy(arena, name), folders});
    }
}

static struct table_files files_in_text(struct arena *arena, const char *cell_text)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *text = text_replace(&scratch, cell_text, "\\_", "_");
    struct table_files whole = {0}, words = {0};

    if (!strchr(text, '-'))
        return whole;
    add_named(arena, (struct strings){&text, 1}, &whole);
    add_named(arena, text_split(&scratch, text_replace(&scratch, text, ", ", " "), " \"`"), &words);
    /* A path may have spaces in it. */
    return whole.count && words.count < 2 ? whole : words;
}

bool table_cell_names_file(struct arena *arena, const struct cell *cell)
{
    struct table_files linked = {0};

    add_named(arena, cell->links, &linked);
    return linked.count || files_in_text(arena, cell->text).count;
}

static struct table_file *find_name(struct table_files files, const char *name)
{
    EACH(file, files)
        if (text_equal(file->name, name))
            return file;
    return NULL;
}

/* A link says more than its text, since it has folders too. */
static void find_files(struct arena *arena, const struct cell *cell, struct table_files *files,
                       struct table_row *row)
{
    struct table_files linked = {0}, written = files_in_text(arena, cell->text), own = {0};

    add_named(arena, cell->links, &linked);
    EACH(file, written)
        if (linked.count && !find_name(linked, file->name))
            row->problem = "a link and its text name several files; make them agree";
    struct table_files found = linked.count ? linked : written;
    EACH(file, found) {
        struct table_file *known = find_name(*files, file->name);
        if (find_name(own, file->name))
            PUSH(arena, row->superseded, *file);
        else if (known && !known->folders.count)
            *known = *file;
        else if (!known || (file->folders.count && !strings_equal(known->folders, file->folders)))
            PUSH(arena, *files, *file);
        PUSH(arena, own, *file);
    }
    if (cell->links.count > MAX_ITEMS || files->count > MAX_ITEMS)
        row->problem = "it names over 64 files; split it";
}

static struct strings words_before_remark(struct arena *arena, const char *text)
{
    return text_split(arena, text_slice(arena, text, strcspn(text, "(")), " ,;/&");
}

struct strings table_versions_of(struct arena *arena, const char *text)
{
    struct strings words = words_before_remark(arena, text), versions = {0};
    struct version version;

    EACH_STRING(word, words)
        if (versions.count < MAX_ITEMS && version_parse(arena, word, &version))
            PUSH(arena, versions, word);
    if (!versions.count)
        PUSH(arena, versions, text);
    return versions;
}

/* Takes lists, "3.10-3.12" and "3.9+". Empty if that leaves any doubt. */
static struct strings pythons_of(struct arena *arena, const char *text)
{
    enum { OPEN_END = 20 };
    const char *ranges = text_replace(arena, text_replace(arena, text, "–", "-"), "~", "-");
    struct strings words = words_before_remark(arena, text_replace(arena, ranges, " - ", "-")),
                   all = {0};

    EACH_STRING(word, words) {
        struct strings ends = text_split(arena, word, "-+");
        struct python first, last;
        if (text_is_one_of(word, "python and or"))
            continue;
        if (!ends.count || !python_parse(ends.items[0], &first) || first.version.count < 2
            || !python_parse(ends.items[ends.count - 1], &last) || last.version.count < 2)
            return (struct strings){0};
        int64_t end = (int64_t)last.version.part[1] + (text_ends(word, "+") ? OPEN_END : 0);
        PUSH(arena, all, ends.items[0]);
        for (int64_t minor = (int64_t)first.version.part[1] + 1;
             minor <= end && all.count < MAX_ITEMS; minor++)
            PUSH_FORMAT(arena, all, "%d.%d", (int)first.version.part[0], (int)minor);
    }
    return all;
}

/* SYSTEM_ANY unless it names just one. */
static enum system system_of(struct arena *arena, const char *text)
{
    struct strings words = text_split(arena, text, " ,;/&()_-." DIGITS);
    enum system found = SYSTEM_ANY;

    EACH_STRING(word, words) {
        enum system named = text_is_one_of(word, "ubuntu debian centos rhel rocky fedora manylinux")
                                ? SYSTEM_LINUX
                                : platform_system_named(word);
        if (named != SYSTEM_OTHER && found != SYSTEM_ANY && named != found)
            return SYSTEM_ANY;
        found = named == SYSTEM_OTHER ? found : named;
    }
    return found;
}

/* A cell of the file column that names no file names a folder, or links to a release. */
static void find_place(struct arena *arena, const struct cell *cell, struct table_row *row)
{
    struct strings parts =
        parts_of_path(arena, cell->links.count ? cell->links.items[0] : cell->text);

    if (cell->links.count && parts.count)
        row->release = parts.items[parts.count - 1];
    if (!row->folders.count && (!cell->links.count || strpbrk(cell->text, "/\\")))
        row->folders = parts_of_path(arena, cell->text);
}

void table_subjects_of_cell(struct arena *arena, const struct column *column,
                            const struct cell *cell, struct table_files *files,
                            struct table_row *row)
{
    if (column->role != COLUMN_NOTES)
        find_files(arena, cell, files, row);
    if (table_cell_is_blank(arena, cell->text))
        return;
    /* "Package Version" has the name of a project's column. */
    bool is_version = column->role == COLUMN_PROJECT && dotted_prefix(cell->text, NULL).count > 1;
    if (column->role == COLUMN_FILE && !files->count)
        find_place(arena, cell, row);
    else if (column->role == COLUMN_VERSION || is_version)
        row->versions = table_versions_of(arena, cell->text);
    else if (column->role == COLUMN_PROJECT)
        row->project = cell->text;
    else if (column->role == COLUMN_PYTHON)
        row->pythons = pythons_of(arena, text_lower(arena, cell->text));
    else if (column->role == COLUMN_SYSTEM)
        row->system = system_of(arena, text_lower(arena, cell->text));
}
