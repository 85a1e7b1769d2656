#include "compat/cuda_rules.h"

#include "compat/gpu.h"
#include "compat/reference.h"
#include "pkg/name.h"
#include "pkg/specifier.h"

static enum answer same_release(struct dotted built, struct dotted installed)
{
    if (dotted_compare(built, installed) != 0)
        return ANSWER_NO;
    return built.count >= 2 && installed.count >= 2 ? ANSWER_YES : ANSWER_UNKNOWN;
}

static enum answer built_no_later(struct dotted built, struct dotted installed)
{
    if (built.count < 2 && dotted_compare(built, installed) == 0)
        return ANSWER_UNKNOWN;
    return dotted_reaches(installed, built);
}

static enum answer same_major_built_no_later(struct dotted built, struct dotted installed)
{
    if (built.count && built.part[0] != installed.part[0])
        return ANSWER_NO;
    return built_no_later(built, installed);
}

enum answer cuda_runs_with_toolkit(struct dotted built, struct dotted installed,
                                   bool has_own_runtime)
{
    if (built.part[0] < CUDA_MINOR_COMPATIBLE)
        return same_release(built, installed);
    return has_own_runtime ? dotted_is(built, dotted_cut(installed, 1))
                           : same_major_built_no_later(built, installed);
}

bool cuda_has_dropped(struct dotted built, int capability)
{
    return dotted_compare(built, gpu_last_cuda(capability)) > 0;
}

bool cuda_cudnn_has_dropped(struct dotted cudnn, int capability)
{
    return dotted_compare(cudnn, cuda_last_cudnn(capability)) > 0;
}

static struct pairs newest_release(void)
{
    struct pairs newest = {0};

    EACH_ROW(release, REFERENCE_CUDA)
        if (dotted_compare(dotted_parse(pairs_get(*release, "cuda")),
                           dotted_parse(pairs_get(newest, "cuda")))
            >= 0)
            newest = *release;
    return newest;
}

struct dotted cuda_newest_known(void)
{
    return dotted_parse(pairs_get(newest_release(), "cuda"));
}

bool cuda_demands_exact_cudnn(const struct filename *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct specifier versions;

    EACH_ROW(row, REFERENCE_CUDNN_EXACT)
        if (name_glob_matches(pairs_get(*row, "project"), name->project)
            && specifier_parse(&scratch, pairs_get(*row, "versions"), &versions)
            && specifier_admits(&versions, &name->version))
            return true;
    return false;
}

enum answer cuda_runs_with_cudnn(const struct filename *name, struct dotted built,
                                 struct dotted installed)
{
    if (built.part[0] < CUDNN_MINOR_COMPATIBLE || cuda_demands_exact_cudnn(name))
        return same_release(built, installed);
    return same_major_built_no_later(built, installed);
}

enum answer cuda_runs_with_driver_level(struct dotted built, struct dotted accepted, bool jit)
{
    if (built.part[0] >= CUDA_MINOR_COMPATIBLE && !jit)
        return accepted.part[0] >= built.part[0] ? ANSWER_YES : ANSWER_NO;
    return built_no_later(built, accepted);
}

static const char *driver_for_release(struct pairs release, enum system system, bool jit)
{
    bool windows = system == SYSTEM_WINDOWS;
    const char *paired = pairs_get(release, windows ? "windows_driver" : "linux_driver");
    const char *floor = pairs_get(release, windows ? "windows_minor_floor" : "linux_minor_floor");

    if (!paired || !floor)
        return paired ? paired : floor;
    return jit || dotted_compare(dotted_parse(paired), dotted_parse(floor)) < 0 ? paired : floor;
}

static int compare_drivers(const void *left, const void *right)
{
    return dotted_compare_padded(dotted_parse(*(const char *const *)left),
                                 dotted_parse(*(const char *const *)right));
}

struct strings cuda_drivers(struct arena *arena, enum system system)
{
    struct strings drivers = {0};

    EACH_ROW(release, REFERENCE_CUDA)
        for (int jit = 0; jit < 2 && system != SYSTEM_MACOS; jit++) {
            const char *driver = driver_for_release(*release, system, jit);
            if (driver)
                strings_add(arena, &drivers, text_copy(arena, driver));
        }
    SORT(drivers, compare_drivers);
    return drivers;
}

/* The answer on which all releases that `built` can mean agree. */
static enum answer ask_releases(struct dotted built, enum system system, struct dotted driver,
                                bool jit, const char **needed)
{
    enum answer agreed = ANSWER_UNKNOWN;

    EACH_ROW(release, REFERENCE_CUDA) {
        if (dotted_compare(dotted_parse(pairs_get(*release, "cuda")), built) != 0)
            continue;
        const char *need = driver_for_release(*release, system, jit);
        enum answer answer = dotted_reaches(driver, dotted_parse(need));
        agreed = !*needed || answer == agreed ? answer : ANSWER_UNKNOWN;
        *needed = *needed ? *needed : need;
    }
    return agreed;
}

enum answer cuda_runs_with_driver(struct dotted built, enum system system, struct dotted driver,
                                  bool jit, const char **needed)
{
    *needed = NULL;
    /* No minimum is published for macOS, whose drivers are numbered differently. */
    if (!built.count || system == SYSTEM_MACOS)
        return ANSWER_UNKNOWN;

    enum answer answer = ask_releases(built, system, driver, jit, needed);
    /* PTX 8.6 is that of 12.7, a driver's level that had no toolkit. */
    if (!*needed && jit && dotted_is(built, dotted_parse("12.7")) == ANSWER_YES)
        return ask_releases(dotted_parse("12.8"), system, driver, jit, needed);
    if (!*needed && !jit && built.part[0] >= CUDA_MINOR_COMPATIBLE)
        answer = ask_releases(dotted_cut(built, 1), system, driver, jit, needed);
    if (*needed || dotted_compare(built, cuda_newest_known()) <= 0)
        return answer;
    /* No release has asked for an older driver than the one before it. */
    *needed = driver_for_release(newest_release(), system, true);
    return dotted_reaches(driver, dotted_parse(*needed)) == ANSWER_NO ? ANSWER_NO : ANSWER_UNKNOWN;
}

const char *cuda_oldest_driver(struct dotted built, enum system system)
{
    const char *needed;

    cuda_runs_with_driver(built, system, (struct dotted){0}, false, &needed);
    return needed;
}
