#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

void file_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool file_open(const char *path, int *fd, uint64_t *size, struct error *err)
{
    struct stat status;

    /* O_NONBLOCK keeps a named pipe from hanging the open. */
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return FAIL_ERRNO(err, "cannot open %s", path);
    if (!S_ISREG(status.st_mode)) {
        file_close(fd);
        return FAIL(err, ERROR_INVALID, "%s is not a regular file", path);
    }
    *size = (uint64_t)status.st_size;
    return true;
}

bool file_write(int fd, const void *bytes, size_t size, struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return FAIL_ERRNO(err, "cannot write");
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool file_read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool file_stream(int fd, uint64_t offset, uint64_t size, struct byte_sink sink, struct error *err)
{
    char chunk[64 * KIB];

    for (uint64_t at = 0; at < size; at += sizeof chunk) {
        size_t step = size - at < sizeof chunk ? size - at : sizeof chunk;
        errno = ENODATA; /* in case it ends early */
        if (!file_read_at(fd, offset + at, chunk, step))
            return FAIL_ERRNO(err, "cannot read the file");
        if (!sink.write(sink.context, chunk, step, err))
            return false;
    }
    return true;
}

static bool write_to(void *fd, const void *bytes, size_t size, struct error *err)
{
    return file_write(*(int *)fd, bytes, size, err);
}

struct byte_sink file_as_sink(int *fd)
{
    return (struct byte_sink){write_to, fd};
}

static bool add_to_buffer(void *buffer, const void *bytes, size_t size, UNUSED struct error *err)
{
    buffer_add_bytes(buffer, bytes, size);
    return true;
}

struct byte_sink buffer_as_sink(struct buffer *buffer)
{
    return (struct byte_sink){add_to_buffer, buffer};
}

bool file_read_rest(int fd, size_t limit, struct buffer *out, struct error *err)
{
    char chunk[16 * KIB];

    for (ssize_t got; (got = read(fd, chunk, sizeof chunk)) != 0;) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return FAIL_ERRNO(err, "cannot read");
        if (out->size + (size_t)got > limit)
            return FAIL(err, ERROR_TOO_LARGE, "the input is larger than %zu bytes", limit);
        buffer_add_bytes(out, chunk, (size_t)got);
    }
    return true;
}

bool file_sync_folder(const char *path, struct error *err)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return (fd >= 0 && fsync(fd) == 0) || FAIL_ERRNO(err, "cannot sync the folder %s", path);
}

bool file_rename(const char *path, const char *new_path, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return (rename(path, new_path) == 0 || FAIL_ERRNO(err, "cannot store %s", new_path))
           && file_sync_folder(dirname(text_copy(&scratch, new_path)), err);
}

bool file_save(const char *path, int flags, const char *text, struct error *err)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);

    if (fd < 0)
        return FAIL_ERRNO(err, "cannot create %s", path);
    return file_write(fd, text, strlen(text), err)
           || FAIL(err, err->kind, "%s: %s", path, err->message);
}

bool file_remove(const char *path, struct error *err)
{
    return unlink(path) == 0 || errno == ENOENT || FAIL_ERRNO(err, "cannot remove %s", path);
}

bool file_make_folder(const char *path, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *parent = dirname(text_copy(&scratch, path));
    struct stat status;

    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || FAIL(err, ERROR_INVALID, "%s is not a folder", path);
    if (!text_equal(parent, path) && !file_make_folder(parent, err))
        return false;
    if (mkdir(path, 0755) != 0 && errno != EEXIST)
        return FAIL_ERRNO(err, "cannot create the folder %s", path);
    return file_sync_folder(parent, err);
}

bool file_open_unnamed(const char *folder, int *fd, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    char *path = text_format(&scratch, "%s/unnamed-XXXXXX", folder);

    *fd = mkostemp(path, O_CLOEXEC);
    return *fd >= 0 ? file_remove(path, err)
                    : FAIL_ERRNO(err, "cannot make a temporary file in %s", folder);
}

uint64_t file_size(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

const char *file_path_in(struct arena *arena, const char *folder, const char *name)
{
    return text_format(arena, "%s/%s", folder, name);
}

int64_t file_size_in(const char *folder, const char *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct stat status;

    return stat(file_path_in(&scratch, folder, name), &status) == 0 ? status.st_size : -1;
}

/* A program can set the time of modification back, but not that of the last change. */
const char *file_stamp(struct arena *arena, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return NULL;
    return text_format(arena, "%lld %lld.%09ld %lld.%09ld", (long long)status.st_size,
                       (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                       (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

static void remove_tree(void *folder)
{
    enum { OPEN_FOLDERS = 8 };

    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *file_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : "/tmp";
}

bool file_temporary_folder(struct arena *arena, const char **path, struct error *err)
{
    char *folder = text_format(arena, "%s/wheelyard-XXXXXX", file_scratch_folder());

    if (!mkdtemp(folder))
        return FAIL_ERRNO(err, "cannot create %s; set TMPDIR to a writable folder", folder);
    arena_defer(arena, remove_tree, folder);
    *path = folder;
    return true;
}
