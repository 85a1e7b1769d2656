/* Preloaded into the release build, this acts where an exploit first could: at the child's first
 * read of the file. It does the deed that INTRUDER_DEED names, to the test's own files and
 * processes, and reports the outcome on standard error. */
#undef _FORTIFY_SOURCE /* which would define pread and poll in the headers */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))
#define DEED(name, action)                                                                         \
    if (strcmp(deed, name) == 0)                                                                   \
    return (long)(action)

enum { TAR_FD = 3 };

static pid_t parent;

__attribute__((constructor)) static void note_parent(void)
{
    parent = getppid();
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

static long end_if_forked(long pid)
{
    if (pid == 0)
        _exit(0);
    return pid;
}

static long hang(void)
{
    int word = 0;

    return syscall(SYS_futex, &word, FUTEX_WAIT, word, NULL);
}

static long forge_reply(void)
{
    const char *reply = setting("INTRUDER_REPLY"), *tar = setting("INTRUDER_TAR");

    _exit(write(STDOUT_FILENO, reply, strlen(reply) + 1) < 0
          || (*tar && write(TAR_FD, tar, strlen(tar)) < 0));
}

static long flood_log(void)
{
    for (int i = 0; i < 100000; i++)
        dprintf(STDERR_FILENO, "wheelyard: forged \033[2J\n");
    return 0;
}

static long attempt(const char *deed)
{
    const char *path = setting("INTRUDER_PATH");
    struct rlimit limit;
    struct stat status;
    char byte;
    struct iovec memory = {&byte, 1};
    uint64_t clone_arguments[8] = {[4] = SIGCHLD};
    int pair[2];

    DEED("open", open(path, O_RDONLY));
    DEED("create", open(path, O_WRONLY | O_CREAT, 0600));
    DEED("truncate", truncate(path, 0));
    DEED("unlink", unlink(path));
    DEED("chmod", chmod(path, 0));
    DEED("stat", stat(path, &status));
    DEED("socket", socket(AF_INET, SOCK_STREAM, 0));
    DEED("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    DEED("memfd", memfd_create("spool", 0));
    DEED("execute", execl("/bin/true", "true", NULL));
    DEED("fork", end_if_forked(fork()));
    DEED("clone3", end_if_forked(syscall(SYS_clone3, clone_arguments, sizeof clone_arguments)));
    DEED("kill", kill(parent, 0));
    DEED("tgkill", tgkill(parent, parent, 0));
    DEED("trace", ptrace(PTRACE_SEIZE, parent, NULL, NULL));
    DEED("peek", process_vm_readv(parent, &memory, 1, &memory, 1, 0));
    DEED("limits", prlimit(parent, RLIMIT_CORE, &(struct rlimit){0, 0}, &limit));
    DEED("outlive", prctl(PR_SET_PDEATHSIG, 0));
    DEED("write-input", write(STDIN_FILENO, "x", 1));
    DEED("cut-input", ftruncate(STDIN_FILENO, 1));
    DEED("map-input", mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0));
    DEED("cut-log", ftruncate(STDERR_FILENO, 0));
    DEED("grow-tar", ftruncate(TAR_FD, (off_t)(9 * GIB)));
    DEED("flood-log", flood_log());
    DEED("forge", forge_reply());
    DEED("hang", hang());
    DEED("close-and-hang", (close(STDOUT_FILENO), hang()));
    DEED("abort", (abort(), 0));
    return 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' are reserved. */

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    static bool acted;

    if (fd == STDIN_FILENO && !acted) {
        const char *deed = setting("INTRUDER_DEED");
        acted = true;
        const char *outcome = attempt(deed) == -1 ? strerrorname_np(errno) : "done";
        fprintf(stderr, "%s: %s\n", deed, outcome);
    }
    return REAL(pread)(fd, bytes, size, offset);
}

/* The child gets this library and its settings too. */
int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[])
{
    (void)environment;
    return REAL(posix_spawn)(pid, path, actions, attributes, arguments, environ);
}

/* So that Landlock can be seen alone. */
int seccomp_load(void *filter);
int seccomp_load(void *filter)
{
    return getenv("INTRUDER_NO_SECCOMP") ? 0 : REAL(seccomp_load)(filter);
}

/* With INTRUDER_HASTE, a wait that finds nothing is cut short and counted in full. */
static _Atomic time_t skipped;

int poll(struct pollfd *fds, nfds_t count, int milliseconds)
{
    bool hastens = getenv("INTRUDER_HASTE") != NULL;
    int ready = REAL(poll)(fds, count, hastens ? 500 : milliseconds);

    if (hastens && ready == 0)
        skipped += milliseconds / 1000;
    return ready;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = REAL(clock_gettime)(clock, now);

    now->tv_sec += skipped;
    return status;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
