#include "registry/upstream/forecasts.h"

#include "base/map.h"
#include "base/message.h"
#include "base/url.h"
#include "catalog/stamp_rows.h"

static const char *folder_of(struct arena *arena, const char *url)
{
    struct strings steps = text_split(arena, url_path_of(arena, url), "/");

    return steps.count > 1 ? steps.items[steps.count - 2] : NULL;
}

struct clues forecasts_clues(struct arena *arena, const struct upstream *upstream,
                             const struct upstream_file *file)
{
    struct clues clues = {.requires_python = file->requires_python,
                          .metadata = file->metadata,
                          .tag = file->tag,
                          .folder = folder_of(arena, file->url),
                          .declared = upstream->declared};

    if (!filename_parse(arena, file->filename, &clues.name, &(struct error){0}))
        clues.name = file->package.name;
    return clues;
}

bool forecasts_is_unread(const struct build *build)
{
    EACH_STRING(warning, build->package.warnings)
        if (message_is(warning, "warning.unread"))
            return true;
    return false;
}

/* Equal for wheels that differ only in their Python. On PyPI each file has a folder of its own. */
static const char *kin_of(struct arena *arena, const struct upstream_file *file,
                          const struct clues *clues)
{
    const struct filename *name = &clues->name;
    bool has_own_folder =
        clues->folder && strlen(clues->folder) > 8 && text_has_only(clues->folder, DIGITS "abcdef");

    return text_format(arena, "%s %s %s %u %s %s", version_key(arena, &name->version),
                       name->build_tag ? name->build_tag : "",
                       strings_join(arena, name->platform, "."), file->places,
                       file->tag ? file->tag : "",
                       clues->folder && !has_own_folder && !file->tag ? clues->folder : "");
}

static void find_siblings(const struct upstream *upstream, struct upstream_files files,
                          struct build *const *builds, struct map *siblings)
{
    for (size_t i = 0; i < files.count; i++) {
        const struct build *build = builds[i];
        if (!build || build->package.name.kind != FILE_WHEEL || forecasts_is_unread(build))
            continue;
        struct clues clues = forecasts_clues(siblings->arena, upstream, &files.items[i]);
        *(const struct build **)map_at(siblings, kin_of(siblings->arena, &files.items[i], &clues),
                                       sizeof(struct build *)) = build;
    }
}

bool forecasts_save(struct txn *txn, const struct upstream *upstream, struct upstream_files files,
                    struct build *const *builds, bool *has_changed)
{
    struct map siblings = {.arena = txn->arena};

    find_siblings(upstream, files, builds, &siblings);
    EACH(each, files) {
        AUTO_ARENA struct arena scratch = {0};
        struct upstream_file file = *each;
        struct clues clues = forecasts_clues(&scratch, upstream, &file);
        const struct build **sibling =
            siblings.entries ? map_find(&siblings, kin_of(&scratch, &file, &clues)) : NULL;
        /* Twins share a name, and nothing else. */
        if (sibling
            && !text_equal(filename_tags(&scratch, &clues.name),
                           filename_tags(&scratch, &(*sibling)->package.name)))
            clues.sibling = &(*sibling)->package;
        file.package = forecast_package(&scratch, &clues);
        if (!upstream_file_rows_save(txn, &file, has_changed))
            return false;
    }
    return true;
}

bool forecasts_learn(struct txn *txn, const struct upstream *upstream,
                     const struct upstream_file *file)
{
    const struct filename *name = &file->package.name;
    struct upstream_files release;
    bool has_changed = false;

    if (!upstream_file_rows_of(txn, file->upstream, name->project, &name->version, &release))
        return false;
    struct build **builds = arena_alloc(txn->arena, release.count * sizeof(struct build *));
    EACH(other, release) {
        struct build **build = &builds[other - release.items];
        *other = other->id == file->id ? *file : *other;
        if (other->sha256 && !build_rows_find(txn, other->sha256, build))
            return false;
        *build =
            *build && text_equal((*build)->package.name.project, name->project) ? *build : NULL;
    }
    return forecasts_save(txn, upstream, release, builds, &has_changed)
           && stamp_rows_renew(txn, name->project);
}
