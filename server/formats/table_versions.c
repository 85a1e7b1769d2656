/* Which column holds the versions, where its heading is a project's name, or a short one as "TF".
 */
#include "formats/table_cells.h"
#include "pkg/dotted.h"
#include "pkg/filename.h"

static const char *release_key(struct arena *arena, const struct version *version)
{
    return version_key(arena,
                       &(struct version){.epoch = version->epoch, .release = version->release});
}

struct version_columns table_versions_begin(struct arena *arena, struct strings paths)
{
    struct version_columns seen = {.releases.arena = arena, .matches.arena = arena};
    struct map known = {.arena = arena};

    EACH_STRING(path, paths) {
        AUTO_ARENA struct arena scratch = {0};
        struct filename name;
        if (!filename_parse_variant(&scratch, filename_repair(&scratch, path), &name,
                                    ERROR_IGNORED))
            continue;
        map_at(&seen.releases, release_key(&scratch, &name.version), 0);
        if (!map_find(&known, name.project))
            PUSH(arena, seen.projects, text_replace(arena, name.project, "-", ""));
        map_at(&known, name.project, 0);
    }
    return seen;
}

static bool may_hold_version(const struct column *column, const char *text)
{
    return column->role == COLUMN_UNKNOWN && *column->name
           && dotted_prefix(text + (*text == 'v' || *text == 'V'), NULL).count > 1;
}

static bool names_release(const struct version_columns *seen, const char *text)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings words = table_versions_of(&scratch, text);
    struct version version;

    EACH_STRING(word, words)
        if (version_parse(&scratch, word, &version)
            && map_find(&seen->releases, release_key(&scratch, &version)))
            return true;
    return false;
}

/* A heading's words are run together, and "TensorFlow" covers tensorflow-gpu. */
static bool names_project(const struct version_columns *seen, const char *heading)
{
    EACH_STRING(project, seen->projects)
        if (text_starts(project, heading))
            return true;
    return false;
}

struct matches {
    size_t count;
    bool names_project;
};

void table_versions_count(struct version_columns *seen, struct columns columns,
                          struct grid_row cells)
{
    for (size_t i = 0; i < columns.count && i < cells.count; i++) {
        const char *name = columns.items[i].name;
        if (!may_hold_version(&columns.items[i], cells.items[i].text))
            continue;

        struct matches *matches = map_find(&seen->matches, name);
        if (!matches) {
            matches = map_add(&seen->matches, name, sizeof *matches);
            matches->names_project = names_project(seen, name);
        }
        matches->count += names_release(seen, cells.items[i].text);
    }
}

const struct column *table_versions_column(const struct version_columns *seen,
                                           struct columns columns, struct grid_row cells,
                                           const char **project)
{
    const struct column *best = NULL;
    struct matches most = {0};

    for (size_t i = 0; i < columns.count && i < cells.count; i++) {
        const struct matches *matches = map_find(&seen->matches, columns.items[i].name);
        if (!matches || !may_hold_version(&columns.items[i], cells.items[i].text))
            continue;

        int order = COMPARE(matches->names_project, most.names_project);
        if (!best || order > 0 || (order == 0 && matches->count > most.count)) {
            best = &columns.items[i];
            most = *matches;
        }
    }
    if (best && (most.names_project || !most.count))
        *project = best->name;
    return best;
}
