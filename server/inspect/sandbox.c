#include "inspect/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <pthread.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

/* Weak, so that each is NULL unless the program was linked with that tool. */
void __asan_init(void) __attribute__((weak));
void __tsan_init(void) __attribute__((weak));
void __gcov_exit(void) __attribute__((weak, visibility("hidden")));

/* Without close, the end of the reply proves to the parent that the process has ended. */
static const int allowed[] = {
    /* Descriptors */
    SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev), SCMP_SYS(lseek),
    SCMP_SYS(ftruncate), SCMP_SYS(fstat),
    /* Memory; qsort asks how much there is */
    SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(mremap), SCMP_SYS(mprotect), SCMP_SYS(munmap),
    SCMP_SYS(sysinfo),
    /* Threads */
    SCMP_SYS(futex), SCMP_SYS(rseq), SCMP_SYS(set_robust_list), SCMP_SYS(sched_getaffinity),
    SCMP_SYS(sched_yield), SCMP_SYS(getpid), SCMP_SYS(gettid), SCMP_SYS(exit), SCMP_SYS(exit_group),
    /* Signals, time and chance */
    SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(sigaltstack),
    SCMP_SYS(restart_syscall), SCMP_SYS(clock_gettime), SCMP_SYS(getrandom)};

/* Returns 0 or a negative errno, as libseccomp does. */
static int load_filter(scmp_filter_ctx filter)
{
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } allowed_if[] = {
        {SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)},
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0)}, /* for abort */
        {SCMP_SYS(madvise), SCMP_A2(SCMP_CMP_EQ, MADV_DONTNEED, 0)},
        /* The fstat of glibc 2.33 to 2.38. A filter cannot see whether its path is empty. */
        {SCMP_SYS(newfstatat), SCMP_A3(SCMP_CMP_EQ, AT_EMPTY_PATH, 0)},
    };
    int status = filter ? seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1) : -ENOMEM;

    EACH_OF(call, allowed)
        status = status ? status : seccomp_rule_add(filter, SCMP_ACT_ALLOW, *call, 0);
    EACH_OF(rule, allowed_if)
        status = status ? status
                        : seccomp_rule_add(filter, SCMP_ACT_ALLOW, rule->call, 1, rule->condition);
    return status ? status : seccomp_load(filter);
}

static bool apply_seccomp(struct error *err)
{
    /* On ENOSYS the C library tries an older call: clone for clone3, whose flags are hidden. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int status = load_filter(filter);

    seccomp_release(filter);
    return !status
           || FAIL(err, ERROR_INTERNAL,
                   "cannot confine the inspection with seccomp: %s; use a kernel with "
                   "CONFIG_SECCOMP_FILTER, and let the service or container call seccomp",
                   strerror(-status));
}

/* Withholds every right that the kernel knows of, and grants none. */
static bool apply_landlock(struct error *err)
{
    /* By Landlock's version, how many rights there are to files, to TCP and to other processes.
     * Older headers lack their names. */
    static const int known[][3] = {{13, 0, 0}, {14, 0, 0}, {15, 0, 0},
                                   {15, 2, 0}, {16, 2, 0}, {16, 2, 2}};
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    uint64_t withheld[COUNT_OF(*known)];

    if (version < 1)
        return true;
    size_t row = (size_t)version < COUNT_OF(known) ? (size_t)version : COUNT_OF(known);
    for (size_t i = 0; i < COUNT_OF(withheld); i++)
        withheld[i] = (UINT64_C(1) << known[row - 1][i]) - 1;
    AUTO_FD int rules = (int)syscall(SYS_landlock_create_ruleset, withheld, sizeof withheld, 0);
    return (rules >= 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
            && syscall(SYS_landlock_restrict_self, rules, 0) == 0)
           || FAIL_ERRNO(err, "cannot confine the inspection with Landlock; let the service or "
                              "container make all of Landlock's calls, or none");
}

struct run {
    sandbox_job *job;
    void *context;
    struct error *err;
    bool done;
};

static void *confine_and_work(void *context)
{
    struct run *run = context;

    run->done =
        apply_landlock(run->err) && apply_seccomp(run->err) && run->job(run->context, run->err);
    return NULL;
}

bool sandbox_run(sandbox_job *job, void *context, struct error *err)
{
    struct run run = {job, context, err, false};
    pthread_t thread;

    /* At exit these tools open files and trace threads. So their builds keep the first thread free
     * and waiting, and the tests still run the job under the very rules of a release. */
    if (!__asan_init && !__tsan_init && !__gcov_exit)
        confine_and_work(&run);
    else if ((errno = pthread_create(&thread, NULL, confine_and_work, &run)) == 0)
        pthread_join(thread, NULL);
    else
        return FAIL_ERRNO(err, "cannot start the inspection");
    return run.done;
}
