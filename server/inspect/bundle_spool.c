/* Archives in and out, through libarchive. */
#include <errno.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "inspect/bundle.h"
#include "inspect/bundle_tree.h"
#include "inspect/limits.h"
#include "inspect/tarball.h"

bool tree_fail_to_write(struct archive *out, struct error *err)
{
    errno = archive_errno(out);
    return FAIL_ERRNO(err, "cannot write a temporary archive");
}

bool tree_write_header(struct archive *out, const char *path, const char *link, bool executable,
                       int64_t size, struct error *err)
{
    /* Any fixed time would do; tar warns of zero. */
    enum { START_OF_2000 = 946684800 };
    struct archive_entry *entry = archive_entry_new();

    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, link ? AE_IFLNK | 0777 : AE_IFREG | (executable ? 0755 : 0644));
    archive_entry_set_symlink(entry, link);
    archive_entry_set_mtime(entry, START_OF_2000, 0);
    if (size >= 0)
        archive_entry_set_size(entry, size);
    int status = archive_write_header(out, entry);
    archive_entry_free(entry);
    return status >= ARCHIVE_WARN || tree_fail_to_write(out, err);
}

bool tree_write(void *out, const void *bytes, size_t size, struct error *err)
{
    return archive_write_data(out, bytes, size) == (la_ssize_t)size || tree_fail_to_write(out, err);
}

struct spooling {
    struct arena *arena;
    uint64_t packed_size, members, expanded;
    struct archive *in, *out;
    struct tree *tree;
};

static bool refuse_archive(struct archive *in, struct error *err)
{
    const char *cause = archive_error_string(in);

    return FAIL(err, ERROR_INVALID,
                "the bundle is not a whole tar, tar.gz or zip archive (%s); pack it again",
                cause ? cause : "unreadable");
}

/* Without "." and empty parts; NULL for what file managers leave behind. */
static const char *clean_path(struct arena *arena, const char *path)
{
    struct strings parts = text_split(arena, path, "/\\"), kept = {0};

    EACH_STRING(part, parts) {
        if (text_is_one_of(part, ".DS_Store __MACOSX Thumbs.db desktop.ini .git")
            || text_starts(part, "._"))
            return NULL;
        if (!text_equal(part, "."))
            PUSH(arena, kept, part);
    }
    return strings_join(arena, kept, "/");
}

static bool copy_contents(struct spooling *spooling, struct tree_entry *file, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct digest *digest = digest_start(&scratch, DIGEST_SHA256);
    char bytes[64 * KIB];
    la_ssize_t got;

    if (!tree_write_header(spooling->out, file->packed_path, NULL, false, -1, err))
        return false;
    while ((got = archive_read_data(spooling->in, bytes, sizeof bytes)) > 0) {
        spooling->expanded += (uint64_t)got;
        digest_add(digest, bytes, (size_t)got);
        if (!limits_check_archive(spooling->packed_size, spooling->members, spooling->expanded, err)
            || !tree_write(spooling->out, bytes, (size_t)got, err))
            return false;
    }
    file->sha256 = text_copy(spooling->arena, digest_finish(digest));
    return got == 0 || refuse_archive(spooling->in, err);
}

static bool spool_entry(struct spooling *spooling, struct archive_entry *entry, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct arena *arena = spooling->arena;
    const char *given = archive_entry_pathname(entry), *hard = archive_entry_hardlink(entry);
    mode_t type = archive_entry_filetype(entry);

    if (!limits_check_archive(spooling->packed_size, ++spooling->members, spooling->expanded, err)
        || !limits_check_path(given ? given : "", err) || (hard && !limits_check_path(hard, err)))
        return false;
    struct tree_entry file = {.packed_path = text_copy(arena, clean_path(&scratch, given)),
                              .hard = hard != NULL,
                              .executable = (archive_entry_perm(entry) & 0111) != 0};
    if (!file.packed_path || !*file.packed_path || type == AE_IFDIR
        || text_equal(file.packed_path, BUNDLE_MANIFEST))
        return true;
    if (hard || type == AE_IFLNK) {
        const char *target = hard ? clean_path(&scratch, hard) : archive_entry_symlink(entry);
        file.link = text_copy(arena, target ? target : "");
    } else if (type != AE_IFREG) {
        return FAIL(err, ERROR_INVALID,
                    "'%.200s' is a device, pipe or socket; a bundle holds only files and links",
                    given);
    } else if (!copy_contents(spooling, &file, err)) {
        return false;
    }
    PUSH(arena, *spooling->tree, file);
    return true;
}

static bool spool_entries(struct spooling *spooling, int zip_fd, struct error *err)
{
    struct archive_entry *entry;

    archive_write_set_format_zip(spooling->out);
    archive_write_set_options(spooling->out, "zip:compression=store,zip:zip64");
    archive_write_set_bytes_in_last_block(spooling->out, 1);
    if (archive_write_open_fd(spooling->out, zip_fd) != ARCHIVE_OK)
        return tree_fail_to_write(spooling->out, err);
    for (int status; (status = archive_read_next_header(spooling->in, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_archive(spooling->in, err);
        if (!spool_entry(spooling, entry, err))
            return false;
    }
    return archive_write_close(spooling->out) == ARCHIVE_OK
           || tree_fail_to_write(spooling->out, err);
}

bool tree_spool(struct arena *arena, const struct inspect_input *input, int zip_fd,
                struct tree *tree, struct error *err)
{
    struct tarball tarball;
    AUTO_ARENA struct arena scratch = {0};
    struct spooling spooling = {.arena = arena,
                                .packed_size = input->size,
                                .out = tarball_keep(&scratch, archive_write_new()),
                                .tree = tree};
    unsigned char magic[2];

    *tree = (struct tree){0};
    if (file_read_at(input->fd, 0, magic, sizeof magic) && magic[0] == 0x1F && magic[1] == 0x8B) {
        if (!tarball_open(&scratch, input, &tarball, err))
            return false;
        spooling.in = tarball.archive;
        if (spool_entries(&spooling, zip_fd, err))
            return tarball_finish(&tarball, err);
        return tarball.failure.kind && tarball_refuse(&tarball, err);
    }
    spooling.in = tarball_keep(&scratch, archive_read_new());
    archive_read_support_format_tar(spooling.in);
    archive_read_support_format_zip_seekable(spooling.in);
    if (lseek(input->fd, 0, SEEK_SET) != 0
        || archive_read_open_fd(spooling.in, input->fd, 64 * KIB) != ARCHIVE_OK)
        return refuse_archive(spooling.in, err);
    return spool_entries(&spooling, zip_fd, err);
}

/* The entry goes under one made-up top folder, which repacking drops again. */
static bool pack_entry(struct archive *disk, struct archive_entry *entry, size_t root_size,
                       struct archive *out, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path = text_copy(&scratch, archive_entry_pathname(entry));
    char bytes[64 * KIB];
    la_ssize_t got = 0;

    archive_entry_set_pathname(
        entry,
        text_format(&scratch, "folder/%s", strlen(path) > root_size ? path + root_size : ""));
    if (archive_read_disk_can_descend(disk))
        archive_read_disk_descend(disk);
    if (archive_write_header(out, entry) < ARCHIVE_WARN)
        return FAIL(err, ERROR_INVALID, "cannot pack %s: %s", path, archive_error_string(out));
    while (archive_entry_filetype(entry) == AE_IFREG
           && (got = archive_read_data(disk, bytes, sizeof bytes)) > 0)
        if (!tree_write(out, bytes, (size_t)got, err))
            return false;
    return got == 0
           || FAIL(err, ERROR_INVALID, "cannot read %s: %s", path, archive_error_string(disk));
}

bool bundle_pack_folder(const char *path, int tar_fd, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct archive *disk = tarball_keep(&scratch, archive_read_disk_new()),
                   *out = tarball_keep(&scratch, archive_write_new());
    const char *root = text_format(&scratch, "%s/.", path);
    struct archive_entry *entry;
    int status;

    archive_read_disk_set_behavior(disk, ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL
                                             | ARCHIVE_READDISK_NO_FFLAGS
                                             | ARCHIVE_READDISK_NO_SPARSE);
    archive_write_set_format_gnutar(out);
    if (archive_write_open_fd(out, tar_fd) != ARCHIVE_OK)
        return tree_fail_to_write(out, err);
    for (status = archive_read_disk_open(disk, root);
         status == ARCHIVE_OK && (status = archive_read_next_header(disk, &entry)) == ARCHIVE_OK;)
        if (!pack_entry(disk, entry, strlen(root), out, err))
            return false;
    if (status != ARCHIVE_EOF)
        return FAIL(err, ERROR_INVALID, "cannot read the folder %s: %s", path,
                    archive_error_string(disk));
    return archive_write_close(out) == ARCHIVE_OK || tree_fail_to_write(out, err);
}
