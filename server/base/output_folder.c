#include "base/output_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"

/* One path on a line. A path is added before its file is made, so an interrupted run is known. */
#define LIST_NAME ".wheelyard-export"
#define TEMPORARY_NAME LIST_NAME ".tmp"
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

struct output_folder {
    const char *path;
    int fd, list_fd;
    json_t *owned; /* for each listed path, whether this run wants it */
    struct output_counts counts;
    int64_t listed_at; /* when the last run that wrote anything ended */
};

static void close_folder(void *folder)
{
    file_close(&((struct output_folder *)folder)->list_fd);
    file_close(&((struct output_folder *)folder)->fd);
}

static bool is_allowed(const char *path)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings parts = text_fields(&scratch, path, '/');

    EACH_STRING(part, parts)
        if (!*part || text_equal(part, ".") || text_equal(part, "..") || strlen(part) > NAME_MAX)
            return false;
    return parts.count && !strpbrk(path, "\r\n") && !text_starts(path, LIST_NAME)
           && !text_equal(parts.items[0], ".git");
}

/* In nanoseconds. */
static int64_t modified_at(int fd)
{
    struct stat status = {0};

    fstat(fd, &status);
    return status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
}

static bool read_list(struct output_folder *folder, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct buffer text = {.arena = &scratch};

    folder->list_fd = openat(folder->fd, LIST_NAME, O_RDWR | O_CREAT | O_APPEND | OPEN_FLAGS, 0644);
    if (folder->list_fd < 0)
        return FAIL_ERRNO(err, "cannot open %s/" LIST_NAME, folder->path);
    folder->listed_at = modified_at(folder->list_fd);
    if (!file_read_rest(folder->list_fd, GIB, &text, err))
        return FAIL(err, err->kind, "%s/" LIST_NAME ": %s", folder->path, err->message);

    const char *after_mark = text_after(buffer_text(&text), "\xEF\xBB\xBF");
    EACH_PIECE(path, &scratch, after_mark ? after_mark : buffer_text(&text), "\r\n")
        if (is_allowed(path))
            json_object_set_new_nocheck(folder->owned, path, json_false());
    return !text.size || text.data[text.size - 1] == '\n'
           || file_write(folder->list_fd, "\n", 1, err);
}

bool output_folder_open(struct arena *arena, const char *path, struct output_folder **opened,
                        struct error *err)
{
    struct output_folder *folder = *opened = ARENA_NEW(arena, struct output_folder);

    *folder = (struct output_folder){path, -1, -1, json_keep(arena, json_object()), .listed_at = 0};
    arena_defer(arena, close_folder, folder);
    if (!file_make_folder(path, err))
        return false;
    folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->fd < 0)
        return FAIL_ERRNO(err, "cannot open %s", path);
    if (flock(folder->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(err, ERROR_CONFLICT, "another export is writing to %s; wait for it", path);
    return read_list(folder, err);
}

/* The folder that holds a path; or -1, with errno set. */
static int open_parent(const struct output_folder *folder, const char *path, bool create)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings parts = text_split(&scratch, path, "/");
    int fd = fcntl(folder->fd, F_DUPFD_CLOEXEC, 0);

    for (size_t i = 0; fd >= 0 && i + 1 < parts.count; i++) {
        AUTO_FD int outer = fd;
        if (create && mkdirat(outer, parts.items[i], 0755) != 0 && errno != EEXIST)
            return -1;
        fd = openat(outer, parts.items[i], O_RDONLY | O_DIRECTORY | OPEN_FLAGS);
    }
    return fd;
}

/* -1 unless it is a file of that size. */
static int open_existing(const struct output_folder *folder, const char *path, uint64_t size)
{
    AUTO_FD int parent = open_parent(folder, path, false);
    int fd = parent < 0 ? -1 : openat(parent, text_base_name(path), O_RDONLY | OPEN_FLAGS);
    struct stat status;

    if (fd >= 0
        && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)
            || (uint64_t)status.st_size != size))
        file_close(&fd);
    return fd;
}

/* True the first time in a run. */
static bool want(struct output_folder *folder, const char *path)
{
    bool first = !json_true_at(folder->owned, path);

    json_object_set_new_nocheck(folder->owned, path, json_true());
    return first;
}

static bool claim(struct output_folder *folder, int parent, const char *path, struct error *err)
{
    struct stat status;

    if (json_object_get(folder->owned, path))
        return true;
    if (fstatat(parent, text_base_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0)
        return FAIL(err, ERROR_CONFLICT,
                    "%s/%s was not written by an export; move it away, or export to another folder",
                    folder->path, path);
    return dprintf(folder->list_fd, "%s\n", path) > 0
           || FAIL_ERRNO(err, "cannot write %s/" LIST_NAME, folder->path);
}

static bool begin_file(const struct output_folder *folder, int *fd, struct error *err)
{
    unlinkat(folder->fd, TEMPORARY_NAME, 0);
    *fd = openat(folder->fd, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0644);
    return *fd >= 0 || FAIL_ERRNO(err, "cannot write in %s", folder->path);
}

static bool place_file(struct output_folder *folder, const char *path, struct error *err)
{
    if (!is_allowed(path))
        return FAIL(err, ERROR_INVALID, "no file can be named %s", path);

    AUTO_FD int parent = open_parent(folder, path, true);
    if (parent < 0)
        return FAIL_ERRNO(err, "cannot make the folder of %s/%s", folder->path, path);
    if (!claim(folder, parent, path, err))
        return false;
    if (renameat(folder->fd, TEMPORARY_NAME, parent, text_base_name(path)) != 0)
        return FAIL_ERRNO(err, "cannot write %s/%s", folder->path, path);
    want(folder, path);
    folder->counts.written++;
    return true;
}

static bool abandon_file(const struct output_folder *folder)
{
    unlinkat(folder->fd, TEMPORARY_NAME, 0);
    return false;
}

static bool holds(const struct output_folder *folder, const char *path, const void *bytes,
                  size_t size)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_FD int fd = open_existing(folder, path, size);
    char *present = arena_alloc(&scratch, size + 1);

    return fd >= 0 && file_read_at(fd, 0, present, size) && memcmp(present, bytes, size) == 0;
}

bool output_folder_put(struct output_folder *folder, const char *path, const void *bytes,
                       size_t size, struct error *err)
{
    AUTO_FD int fd = -1;

    if (is_allowed(path) && holds(folder, path, bytes, size)) {
        /* An equal file of someone else's stays theirs. */
        folder->counts.unchanged += !json_object_get(folder->owned, path) || want(folder, path);
        return true;
    }
    return (begin_file(folder, &fd, err) && file_write(fd, bytes, size, err)
            && place_file(folder, path, err))
           || abandon_file(folder);
}

bool output_folder_keep(struct output_folder *folder, const char *path, uint64_t size)
{
    const json_t *is_wanted = json_object_get(folder->owned, path);
    AUTO_FD int fd = is_wanted ? open_existing(folder, path, size) : -1;

    if (fd < 0 || (!json_is_true(is_wanted) && modified_at(fd) > folder->listed_at))
        return false;
    folder->counts.unchanged += want(folder, path);
    return true;
}

static bool copy_part(struct file_part part, int fd, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct digest *digest = digest_start(&scratch, DIGEST_SHA256);
    char *chunk = arena_alloc(&scratch, MIB);

    for (uint64_t done = 0; done < part.size; done += MIB) {
        size_t size = part.size - done < MIB ? (size_t)(part.size - done) : MIB;
        if (!file_read_at(part.fd, part.start + done, chunk, size))
            return FAIL_ERRNO(err, "cannot read the stored file %s", part.sha256);
        if (!file_write(fd, chunk, size, err))
            return false;
        digest_add(digest, chunk, size);
    }
    if (!text_equal(digest_finish(digest), part.sha256))
        return FAIL(err, ERROR_INTERNAL, "the stored file %s is damaged; upload it again",
                    part.sha256);
    /* The next run goes by its size and time alone. */
    return fdatasync(fd) == 0 || FAIL_ERRNO(err, "cannot sync the copy of %s", part.sha256);
}

bool output_folder_copy(struct output_folder *folder, const char *path, struct file_part part,
                        struct error *err)
{
    AUTO_FD int fd = -1;

    return (begin_file(folder, &fd, err) && copy_part(part, fd, err)
            && place_file(folder, path, err))
           || abandon_file(folder);
}

/* Also removes the folders that this leaves empty. */
static bool remove_file(struct output_folder *folder, const char *path, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_FD int parent = open_parent(folder, path, false);
    char *above = text_copy(&scratch, path);

    if (parent < 0)
        return true;
    if (unlinkat(parent, text_base_name(path), 0) == 0)
        folder->counts.removed++;
    else if (errno != ENOENT && errno != EISDIR)
        return FAIL_ERRNO(err, "cannot remove %s/%s", folder->path, path);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        if (unlinkat(folder->fd, above, AT_REMOVEDIR) != 0)
            break;
    }
    return true;
}

static bool save_list(struct output_folder *folder, const char *list, struct error *err)
{
    AUTO_FD int fd = -1;

    return (!folder->counts.written && holds(folder, LIST_NAME, list, strlen(list)))
           || (begin_file(folder, &fd, err) && file_write(fd, list, strlen(list), err)
               && ((fdatasync(fd) == 0
                    && renameat(folder->fd, TEMPORARY_NAME, folder->fd, LIST_NAME) == 0)
                   || FAIL_ERRNO(err, "cannot write %s/" LIST_NAME, folder->path)))
           || abandon_file(folder);
}

bool output_folder_finish(struct output_folder *folder, struct output_counts *counts,
                          struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings kept = {0};

    EACH_MEMBER(path, wanted, folder->owned) {
        if (json_is_true(wanted))
            PUSH(&scratch, kept, path);
        else if (!remove_file(folder, path, err))
            return false;
    }
    strings_sort(kept);
    *counts = folder->counts;
    return save_list(folder, text_format(&scratch, "%s\n", strings_join(&scratch, kept, "\n")),
                     err);
}
