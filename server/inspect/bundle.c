#include "inspect/bundle.h"

#include "base/file.h"
#include "inspect/bundle_tree.h"
#include "inspect/library.h"
#include "inspect/tarball.h"
#include "inspect/wheel_facts.h"

static const char *platform_tag(struct arena *arena, struct member_scan scan, enum system system,
                                unsigned arch)
{
    const char *name = platform_arch_names(arena, arch);

    if (system != SYSTEM_MACOS)
        return text_format(arena, "%s_%s", system == SYSTEM_LINUX ? "linux" : "win", name);
    struct dotted floor = member_scan_floor(scan, system, arch).version;
    return text_format(arena, "macosx_%d_%d_%s", floor.part[0], floor.part[1], name);
}

/* With the name of a wheel for its platforms, a bundle gets its facts and its fit as wheels do. */
static bool name_as_wheel(struct arena *arena, struct member_scan scan, struct filename *name,
                          struct error *err)
{
    enum { MAX_PLATFORMS = 8 };
    struct strings tags = {0};

    EACH(finding, scan)
        for (unsigned arch = 1; arch < ARCH_OTHER; arch <<= 1)
            if ((finding->binary.arches & arch) && tags.count < MAX_PLATFORMS)
                strings_add(arena, &tags, platform_tag(arena, scan, finding->binary.system, arch));
    return filename_parse(arena,
                          text_format(arena, "bundle-0-py2.py3-none-%s.whl",
                                      tags.count ? strings_join(arena, tags, ".") : "any"),
                          name, err);
}

/* A loader finds a library by the name of its file, or of a link to that. */
static json_t *describe_library(struct tree tree, const struct finding *finding,
                                const struct tree_entry **resolved)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings names = {0}, needs = {0};

    for (size_t i = 0; i < tree.count; i++)
        if (resolved[i] && text_equal(resolved[i]->packed_path, finding->path))
            strings_add(&scratch, &names, text_base_name(tree.items[i].path));
    /* On Linux, ldconfig makes the link for a library's own name. */
    if (finding->binary.own_name && finding->binary.system == SYSTEM_LINUX)
        strings_add(&scratch, &names, text_base_name(finding->binary.own_name));
    EACH(need, finding->binary.needs)
        if (library_named(&scratch, need->name, need->version).group != LIBRARY_SYSTEM)
            strings_add(&scratch, &needs, text_base_name(need->name));
    return json_pack("{so ss so so}", "names", json_texts(names), "system",
                     platform_system_name(finding->binary.system), "arches",
                     json_texts(text_split(
                         &scratch, platform_arch_names(&scratch, finding->binary.arches), ", ")),
                     "needs", json_texts(needs));
}

static bool read_facts(struct arena *arena, struct scratch_files *files,
                       const struct zipfile *zipfile, struct tree tree, json_t *contents,
                       struct error *err)
{
    const struct tree_entry **resolved =
        arena_alloc(arena, tree.count * sizeof(const struct tree_entry *));
    struct package package = {0};
    struct wheel wheel = {.arena = arena, .package = &package, .zipfile = zipfile};

    if (!member_scan_run(arena, files, zipfile, NULL, &wheel.scan, &package.warnings, err)
        || !name_as_wheel(arena, wheel.scan, &package.name, err))
        return false;
    wheel_facts_settle(&wheel);
    EACH(kind, fact_table)
        if (kind->is_of_wheels)
            facts_remove(&package.facts, kind->key);
    json_put(contents, "package", package_encode(&package));
    for (size_t i = 0; i < tree.count; i++)
        resolved[i] = tree_resolve(tree, &tree.items[i]);
    EACH(finding, wheel.scan)
        if (finding->binary.is_library)
            json_array_append_new(json_object_get(contents, "libraries"),
                                  describe_library(tree, finding, resolved));
    return true;
}

static bool write_entry(struct archive *out, const char *top, const struct tree_entry *entry,
                        const struct zipfile *zipfile, json_t *files, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct member *member = entry->link ? NULL : zipfile_find(zipfile, entry->packed_path);

    if (!entry->link && !member)
        return FAIL(err, ERROR_INVALID, "the name '%.200s' cannot be stored; rename the file",
                    entry->path);
    if (!tree_write_header(out, text_format(&scratch, "%s/%s", top, entry->path), entry->link,
                           entry->executable, member ? (int64_t)member->size : 0, err))
        return false;
    json_array_append_new(files,
                          member ? json_pack("{ss ss sI sI}", "path", entry->path, "sha256",
                                             entry->sha256, "size", (json_int_t)member->size,
                                             "start", (json_int_t)archive_filter_bytes(out, 0))
                                 : json_pack("{ss ss}", "path", entry->path, "link", entry->link));
    return !member || zipfile_unpack(zipfile, member, (struct byte_sink){tree_write, out}, err);
}

static bool write_tar(const char *top, struct tree tree, const struct zipfile *zipfile, int tar_fd,
                      json_t *files, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct archive *out = tarball_keep(&scratch, archive_write_new());
    struct buffer manifest = {.arena = &scratch};

    EACH(entry, tree)
        if (!entry->link)
            buffer_format(&manifest, "%s  %s/%s\n", entry->sha256, top, entry->path);
    archive_write_set_format_gnutar(out);
    if (archive_write_open_fd(out, tar_fd) != ARCHIVE_OK)
        return tree_fail_to_write(out, err);
    if (!tree_write_header(out, BUNDLE_MANIFEST, NULL, false, (int64_t)manifest.size, err)
        || !tree_write(out, manifest.data, manifest.size, err))
        return false;
    EACH(entry, tree)
        if (!write_entry(out, top, entry, zipfile, files, err))
            return false;
    return archive_write_close(out) == ARCHIVE_OK || tree_fail_to_write(out, err);
}

bool bundle_repack(struct arena *arena, const struct inspect_input *input,
                   struct scratch_files *files, int tar_fd, json_t **contents, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct zipfile zipfile;
    struct tree tree;
    int zip_fd;

    if (!scratch_files_borrow(files, &scratch, &zip_fd, err)
        || !tree_spool(&scratch, input, zip_fd, &tree, err) || !tree_settle(&scratch, &tree, err))
        return false;
    *contents = json_make(arena, "{s[] s[]}", "files", "libraries");
    return zipfile_open(&scratch, zip_fd, file_size(zip_fd), &zipfile, err)
           && read_facts(&scratch, files, &zipfile, tree, *contents, err)
           && write_tar(input->filename, tree, &zipfile, tar_fd,
                        json_object_get(*contents, "files"), err);
}
