#include "registry/upstream/predictions.h"

#include "base/digest.h"
#include "base/map.h"
#include "base/message.h"
#include "catalog/stamp_rows.h"

static bool read_name(struct txn *txn, const struct upstream_file *file, struct filename *name)
{
    return filename_parse_listed(txn->arena, file->filename, file->project, name)
           || FAIL(txn->err, ERROR_INTERNAL, "catalog: %s is no file of %s", file->filename,
                   file->project);
}

bool predictions_listing_info(struct txn *txn, const struct upstream *upstream,
                              const struct upstream_file *file, struct listing_info *info)
{
    *info = (struct listing_info){.requires_python = file->requires_python,
                                  .declared = upstream->declared};
    predicted_facts_locate(txn->arena, file->url, file->tag, file->places, info);
    return read_name(txn, file, &info->name)
           && (!file->id || upstream_file_rows_metadata(txn, file->id, &info->metadata));
}

bool predictions_is_unread(const struct build *build)
{
    EACH_STRING(warning, build->package.warnings)
        if (message_is(warning, "warning.unread"))
            return true;
    return false;
}

/* Equal for wheels that differ only in their Python. On PyPI each file has a folder of its own. */
static const char *kin_of(struct arena *arena, const struct upstream_file *file,
                          const struct filename *name)
{
    const char *folder = predicted_facts_folder(arena, file->url);
    bool has_own_folder = folder && strlen(folder) > 8 && text_has_only(folder, DIGITS "abcdef");

    return text_format(arena, "%s %s %s %u %s %s", version_key(arena, &name->version),
                       name->build_tag ? name->build_tag : "",
                       strings_join(arena, name->platform, "."), file->places,
                       file->tag ? file->tag : "",
                       folder && !has_own_folder && !file->tag ? folder : "");
}

/* The hashes of inspected wheels, by their kin. They are read once for each release. */
struct sibling_hashes {
    const struct upstream *upstream;
    struct map releases, hashes;
};

static bool read_siblings(struct txn txn, struct sibling_hashes *siblings,
                          const struct filename *name)
{
    struct version public = version_public(&name->version);
    const char *release = version_key(txn.arena, &public);
    struct upstream_files fetched;

    if (map_find(&siblings->releases, release))
        return true;
    map_add(&siblings->releases, release, 0);
    if (!upstream_file_rows_of_release(&txn, siblings->upstream->name, name, true, &fetched))
        return false;
    EACH(file, fetched) {
        AUTO_ARENA struct arena scratch = {0};
        struct filename own;
        struct build *build;
        txn.arena = &scratch;
        if (!read_name(&txn, file, &own) || !build_rows_find(&txn, file->sha256, &build))
            return false;
        if (build && build->package.name.kind == FILE_WHEEL && !predictions_is_unread(build))
            *(const char **)map_at(&siblings->hashes, kin_of(&scratch, file, &own),
                                   sizeof(char *)) =
                text_copy(siblings->hashes.arena, file->sha256);
    }
    return true;
}

static bool save_one(struct txn txn, struct sibling_hashes *siblings, struct upstream_file file,
                     bool *has_changed)
{
    AUTO_ARENA struct arena scratch = {0};
    struct build *sibling = NULL;
    struct listing_info info;

    txn.arena = &scratch;
    if (!predictions_listing_info(&txn, siblings->upstream, &file, &info)
        || !read_siblings(txn, siblings, &info.name))
        return false;
    const char **hash = siblings->hashes.entries
                            ? map_find(&siblings->hashes, kin_of(&scratch, &file, &info.name))
                            : NULL;
    if (hash && !build_rows_find(&txn, *hash, &sibling))
        return false;
    /* Twins share a name, and nothing else. */
    if (sibling
        && !text_equal(filename_tags(&scratch, &info.name),
                       filename_tags(&scratch, &sibling->package.name)))
        info.sibling = &sibling->package;
    if (info.metadata)
        file.metadata_sha256 = digest_sha256(&scratch, info.metadata, strlen(info.metadata));
    struct package package = predicted_facts_package(&scratch, &info);
    return upstream_file_rows_save(&txn, &file, &package, has_changed);
}

bool predictions_save(struct txn *txn, const struct upstream *upstream, struct upstream_files files,
                      bool *has_changed)
{
    struct sibling_hashes siblings = {upstream, {.arena = txn->arena}, {.arena = txn->arena}};

    EACH(file, files)
        if (!save_one(*txn, &siblings, *file, has_changed))
            return false;
    return true;
}

bool predictions_renew(struct txn *txn, const struct upstream *upstream, struct upstream_file file)
{
    return predictions_save(txn, upstream, (struct upstream_files){&file, 1}, &(bool){false})
           && stamp_rows_renew(txn, file.project);
}

bool predictions_learn(struct txn *txn, const struct upstream *upstream,
                       const struct upstream_file *file)
{
    struct filename name;
    struct upstream_files release, kin = {0};

    if (!predictions_renew(txn, upstream, *file) || !read_name(txn, file, &name)
        || !upstream_file_rows_of_release(txn, file->upstream, &name, false, &release))
        return false;
    const char *own = kin_of(txn->arena, file, &name);
    EACH(other, release) {
        AUTO_ARENA struct arena scratch = {0};
        if (filename_parse_listed(&scratch, other->filename, other->project, &name)
            && text_equal(kin_of(&scratch, other, &name), own))
            PUSH(txn->arena, kin, *other);
    }
    return predictions_save(txn, upstream, kin, &(bool){false});
}
