#include "unit.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "compat/judge.h"
#include "pkg/kernels.h"

#define LINUX "demo-1.0-cp36-cp36m-linux_x86_64.whl"
#define MAC "demo-1.0-cp36-cp36m-macosx_10_12_intel.whl"
#define WINDOWS "demo-1.0-cp36-cp36m-win_amd64.whl"
#define OLD_TENSORFLOW "tensorflow-1.7.1-cp36-cp36m-linux_x86_64.whl"

struct fit_case {
    const char *filename, *facts, *view, *verdict;
};

/* `facts` is "KEY=VALUE;KEY=VALUE". */
static struct package package_of(struct arena *arena, const char *filename, const char *facts)
{
    struct strings settings = text_split(arena, facts, ";");
    struct package package = {0};
    struct error err;

    assert_true(filename_parse(arena, filename, &package.name, &err));
    EACH_STRING(setting, settings) {
        struct strings halves = text_fields(arena, setting, '=');
        struct targets targets = {0};
        if (text_equal(halves.items[0], "cc")
            && targets_parse(arena, halves.items[1], &targets, &err))
            kernels_state_targets(arena, &package.facts, targets, "test");
        else
            facts_set(arena, &package.facts,
                      (struct fact){halves.items[0], halves.items[1], "test"});
    }
    return package;
}

static struct fit judge_case(struct arena *arena, struct fit_case given)
{
    struct package package = package_of(arena, given.filename, given.facts);
    struct selectors selectors = {0};
    struct error err;

    if (!selectors_add_path(arena, &selectors, text_split(arena, given.view, "/"), &err))
        fail_msg("%s: %s", given.view, err.message);
    return fit_judge(
        arena, &selectors, &package,
        (struct siblings){.makers = (unsigned)text_ends(given.filename, "linux_x86_64.whl")
                                    << ACCELERATOR_CUDA});
}

static void check_cases(struct arena *arena, const struct fit_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct fit fit = judge_case(arena, cases[i]);
        expect_text(text_format(arena, "%s under %s", cases[i].facts, cases[i].view),
                    verdict_name(fit.verdict), cases[i].verdict);
        assert_int_equal(fit.reasons.count > 0, fit.verdict != VERDICT_YES);
    }
}

TEST(agrees_with_every_run_measured_on_a_gpu)
{
    struct buffer table = {.arena = arena};
    AUTO_FD int fd = -1;
    uint64_t size;

    assert_true(file_open("tests/data/runs-on-gpu.tsv", &fd, &size, err)
                && file_read_rest(fd, MIB, &table, err));
    struct strings lines = text_split(arena, buffer_text(&table), "\n");
    assert_int_equal(lines.count, 23);
    for (size_t i = 1; i < lines.count; i++) {
        const char **cells = text_fields(arena, lines.items[i], '\t').items;
        struct fit fit =
            judge_case(arena, (struct fit_case){LINUX, text_format(arena, "cc=%s", cells[0]),
                                                text_format(arena, "cc=%s", cells[1]), NULL});
        expect_text(cells[0], fit.verdict <= VERDICT_JIT ? "yes" : verdict_name(fit.verdict),
                    cells[2]);
    }
}

TEST(judges_compute_capabilities)
{
    static const struct fit_case cases[] = {
        {LINUX, "cc=5.0", "sm52", "yes"},
        {LINUX, "cc=5.2", "sm50", "no"},
        {LINUX, "cc=6.1", "cc=7.5", "no"},
        {LINUX, "cc=6.1,compute_61", "gpu=rtx-2080", "jit"},
        {LINUX, "cc=5.2,6.1", "cc=5.2,6.1", "yes"},
        {LINUX, "cc=5.2,6.1", "cc=5.2/gpu=tesla-t4", "no"},
        {LINUX, "cc=8.0", "gpu=jetson-agx-orin", "no"},
        {LINUX, "cc=8.7", "cc=8.9", "no"},
        {LINUX, "cc=8.0+PTX", "cc=8.7", "jit"},
        {LINUX, "cc=sm_100f", "cc=10.3", "yes"},
        {LINUX, "cc=compute_100f", "cc=12.0", "no"},
        {LINUX, "cc=sm_100a", "cc=10.3", "no"},
        {LINUX, "cuda=9.0", "sm52", "unknown"},
        {LINUX, "kernels=3:sm_80 3:sm_90", "sm80", "partly"},
        {LINUX, "kernels=2:sm_80 3:sm_90", "sm80", "no"},
        {LINUX, "kernels=vendor 2:sm_80 30:sm_90", "sm80", "partly"},
        {LINUX, "kernels=vendor 2:sm_80 30:sm_90", "sm75", "no"},
    };

    check_cases(arena, cases, COUNT_OF(cases));
}

TEST(judges_cuda_and_cudnn)
{
    static const struct fit_case cases[] = {
        {LINUX, "cuda=9.0", "cu90", "yes"},
        {LINUX, "cuda=9.0", "cu92", "no"},
        {LINUX, "cuda=12.4", "cu12", "yes"},
        {LINUX, "cuda=12", "cu124", "unknown"},
        {LINUX, "", "cu124", "unknown"},
        {LINUX, "cuda=10.1", "toolkit=10.2", "no"},
        {LINUX, "cuda=10", "toolkit=10.2", "unknown"},
        {LINUX, "cuda=11.2", "toolkit=11.8", "yes"},
        {LINUX, "cuda=11.8", "toolkit=11.2", "no"},
        {LINUX, "cuda=11.8", "toolkit=12.0", "no"},
        {LINUX, "cuda=11", "toolkit=11.8", "unknown"},
        {LINUX, "cuda=11.0", "toolkit=11", "yes"},
        {LINUX, "cuda=12.1;brings=cuda", "toolkit=9.0", "yes"},
        {LINUX, "cudnn=5.1", "cudnn=5.0", "no"},
        {LINUX, "cudnn=5.0", "cudnn=5.1", "no"},
        {LINUX, "cudnn=7.1", "cudnn=7.6.5", "yes"},
        {LINUX, "cudnn=7.1", "cudnn7.0", "no"},
        {LINUX, "cudnn=7.1", "cudnn8", "no"},
        {LINUX, "cudnn=7", "cudnn7.1", "unknown"},
        {LINUX, "cudnn=8.9;brings=cudnn", "cudnn7", "yes"},
        {OLD_TENSORFLOW, "cudnn=7.0", "cudnn7.1", "no"},
    };

    check_cases(arena, cases, COUNT_OF(cases));
}

TEST(judges_drivers)
{
    static const struct fit_case cases[] = {
        {LINUX, "cuda=9.2", "driver=396.26", "yes"},
        {LINUX, "cuda=9.2", "driver=396.9", "no"},
        {WINDOWS, "cuda=9.2", "driver=396.26", "no"},
        {MAC, "cuda=9.2", "driver=100.1", "unknown"},
        {LINUX, "cuda=9", "driver=390.46", "unknown"},
        {LINUX, "cuda=9", "driver=410.48", "yes"},
        {LINUX, "cuda=12.4", "driver=525.60.13", "yes"},
        {LINUX, "cuda=12.4", "driver=525", "unknown"},
        {LINUX, "cuda=12.7", "driver=520.61", "no"},
        {LINUX, "cuda=12.4;cc=compute_80", "sm90/driver=535.54", "no"},
        {LINUX, "cuda=12.4;cc=compute_80", "sm90/driver=550.54.14", "jit"},
        {LINUX, "cuda=12.4", "driver_cuda=12.0", "yes"},
        {LINUX, "cuda=12.4", "driver_cuda=11.8", "no"},
        {LINUX, "cuda=10.2", "driver_cuda=10.1", "no"},
        {LINUX, "cuda=10.2", "driver_cuda=13.0", "yes"},
        {LINUX, "cuda=12.4;cc=compute_80", "sm90/driver_cuda=12.2", "no"},
    };

    check_cases(arena, cases, COUNT_OF(cases));
}

TEST(judges_the_host)
{
    static const struct fit_case cases[] = {
        {LINUX, "accelerator=rocm", "cu12", "no"},
        {LINUX, "accelerator=none", "cu12", "no"},
        {MAC, "accelerator=none", "cu12", "yes"},
        {LINUX, "accelerator=cuda", "cpu", "no"},
        {LINUX, "", "cpu", "unknown"},
        {LINUX, "", "cp36/abi=cp36m/platform=linux/arch=amd64", "yes"},
        {LINUX, "", "cp36mu", "no"},
        {LINUX, "", "arch=arm64", "no"},
        {MAC, "", "platform=macosx_10_13_x86_64", "yes"},
        {MAC, "", "macos=10.9", "no"},
        {MAC, "", "glibc=2.5", "yes"},
        {LINUX, "glibc=2.32", "glibc=2.31", "no"},
        {LINUX, "glibc=2.9", "glibc=2.31", "yes"},
        {LINUX, "simd=avx2", "simd=avx", "no"},
        {LINUX, "simd=avx", "simd=AVX512", "yes"},
        {LINUX, "label.torch=2.1", "label.torch=2.1.2", "yes"},
        {LINUX, "label.torch=2.1", "label.torch=2.10", "no"},
        {LINUX, "", "label.torch=2.10", "yes"},
        {LINUX, "cc=compute_50", "sm52/fit=yes", "no"},
        {LINUX, "cc=compute_50", "sm52/fit=jit", "jit"},
        {LINUX, "", "sm52/fit=partly", "no"},
        {LINUX, "cc=5.2", "sm52/simd=avx/glibc=2.17/driver=400.1/fit=yes", "unknown"},
    };

    check_cases(arena, cases, COUNT_OF(cases));
}

/* Does the process survive when a judge of that group reads the fact? */
static bool may_read(enum fact_group group, const char *key)
{
    const struct package package = {0};
    const struct judge judge = {.package = &package, .group = group};
    int status;
    pid_t child = fork();

    assert_true(child >= 0);
    if (!child) {
        close(STDERR_FILENO);
        judge_fact(&judge, key);
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return status == 0;
}

TEST(stops_a_judge_that_reads_an_undeclared_fact)
{
    assert_true(may_read(GROUP_GPU, "sass"));
    assert_true(may_read(GROUP_CUDA, "label.rocm"));
    assert_true(may_read(GROUP_REST, "label.any"));
    assert_false(may_read(GROUP_CUDA, "sass"));
    assert_false(may_read(GROUP_CUDA, "label.torch"));
    assert_false(may_read(GROUP_GPU, "label.any"));
    assert_false(may_read(GROUP_GPU, "built"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_every_run_measured_on_a_gpu),
        cmocka_unit_test(judges_compute_capabilities),
        cmocka_unit_test(judges_cuda_and_cudnn),
        cmocka_unit_test(judges_drivers),
        cmocka_unit_test(judges_the_host),
        cmocka_unit_test(stops_a_judge_that_reads_an_undeclared_fact),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
