#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

enum { EXIT_NOT_STARTED = 127, EXIT_BY_SIGNAL = 128 };

static sigset_t awaited_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    return signals;
}

bool process_fork(pid_t *child, struct error *err)
{
    sigset_t signals = awaited_signals();
    pid_t parent = getpid();

    /* If it was inherited as ignored, no child could be waited for. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *child = fork();
    if (*child < 0)
        return FAIL_ERRNO(err, "cannot start a process");
    if (*child == 0 && (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent))
        _exit(EXIT_NOT_STARTED);
    return true;
}

void process_become(const char **arguments)
{
    sigset_t signals = awaited_signals();

    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    execv(arguments[0], (char **)arguments);
    log_line("cannot run %s: %s", arguments[0], strerror(errno));
    _exit(EXIT_NOT_STARTED);
}

int process_await(pid_t child)
{
    sigset_t signals = awaited_signals();
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        int caught = sigwaitinfo(&signals, NULL);
        if (caught == SIGINT || caught == SIGTERM)
            kill(child, SIGTERM);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
}

static bool end_children(void)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FD int fd = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    struct buffer listed = {.arena = &arena};
    bool has_ended_any = false;
    int64_t pid;

    if (fd < 0 || !file_read_rest(fd, MIB, &listed, ERROR_IGNORED))
        return false;

    struct strings numbers = text_split(&arena, buffer_text(&listed), " \n");
    EACH_STRING(number, numbers)
        if (text_to_number(number, &pid) && kill((pid_t)pid, SIGKILL) == 0)
            has_ended_any |= waitpid((pid_t)pid, NULL, 0) > 0;
    return has_ended_any;
}

void process_end_descendants(void)
{
    /* The children of each one become ours. */
    while (end_children())
        continue;
}
