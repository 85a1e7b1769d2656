#include "cli/python_choice.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static const char *if_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? path
                                                                                          : NULL;
}

static const char *python_of(struct arena *arena, const char *environment)
{
    return if_program(file_path_in(arena, environment, "bin/python"));
}

/* uvx, uv tool and pipx make one for wheelyard itself, and uvx puts it first on the PATH. */
static bool is_in_tool_environment(const char *folder)
{
    return file_size_in(folder, "../uv-receipt.toml") >= 0
           || file_size_in(folder, "../pipx_metadata.json") >= 0
           || (file_size_in(folder, "wheelyard") >= 0
               && file_size_in(folder, "../../../CACHEDIR.TAG") >= 0);
}

static const char *on_path(struct arena *arena, const char *name)
{
    const char *path = getenv("PATH");
    struct strings folders = text_split(arena, path ? path : "", ":");

    EACH_STRING(folder, folders)
        if (if_program(file_path_in(arena, folder, name)) && !is_in_tool_environment(folder))
            return file_path_in(arena, folder, name);
    return NULL;
}

static const char *named(struct arena *arena, const char *given)
{
    if (python_of(arena, given))
        return python_of(arena, given);
    if (strchr(given, '/'))
        return if_program(given);
    if (text_has_only(given, DIGITS "."))
        return on_path(arena, text_format(arena, "python%s", given));
    return on_path(arena, given);
}

static const char *nearest_venv(struct arena *arena)
{
    char current[PATH_MAX];

    for (char *folder = getcwd(current, sizeof current); folder; folder = dirname(folder)) {
        const char *venv = file_path_in(arena, folder, ".venv");
        struct stat status;
        /* One above may be another user's, as in /tmp, and its Python would run as this one. */
        if (stat(venv, &status) == 0 && file_size_in(venv, "pyvenv.cfg") >= 0
            && (status.st_uid == geteuid() || status.st_uid == 0))
            return venv;
        if (text_equal(folder, "/"))
            break;
    }
    return NULL;
}

/* conda's base is active in every shell, so it only counts as the PATH's. */
static const char *users_environment(struct arena *arena)
{
    const char *active = getenv("VIRTUAL_ENV"), *conda = getenv("CONDA_PREFIX");

    if (active && *active && !is_in_tool_environment(file_path_in(arena, active, "bin")))
        return active;
    if (conda && *conda && !text_equal(getenv("CONDA_DEFAULT_ENV"), "base"))
        return conda;
    return nearest_venv(arena);
}

bool python_choice_make(struct arena *arena, const char *given, struct python_choice *choice,
                        struct error *err)
{
    if (given) {
        *choice = (struct python_choice){named(arena, given), !text_has_only(given, DIGITS ".")};
        return choice->path
               || FAIL(err, ERROR_NOT_FOUND, "--python %s is no Python and no environment", given);
    }

    const char *environment = users_environment(arena);
    if (environment) {
        *choice = (struct python_choice){python_of(arena, environment), true};
        return choice->path
               || FAIL(err, ERROR_NOT_FOUND,
                       "the environment %s has no Python; make it again, or give --python",
                       environment);
    }
    /* The last is the one beneath wheelyard's wheel. */
    const char *const others[] = {on_path(arena, "python3"), on_path(arena, "python"),
                                  getenv("WHEELYARD_BASE_PYTHON")};
    EACH_OF(other, others) {
        *choice = (struct python_choice){*other, false};
        if (*other)
            return true;
    }
    return FAIL(err, ERROR_NOT_FOUND,
                "there is no Python on the PATH; make an environment, as with 'uv venv', or give "
                "--python");
}
