#include "registry/diagnose/library_cures.h"

#include <glob.h>

#include "compat/torch_builds.h"
#include "inspect/library.h"
#include "pkg/specifier.h"
#include "registry/diagnose/cuda_wheels.h"

static const struct site_package *recorded_owner(const struct patient *patient, const char *name)
{
    EACH(package, patient->load.process->last)
        EACH(file, (*package)->installed.files)
            if (text_equal(text_base_name(file->path), name) && !loader_library_in(*package, name))
                return *package;
    return NULL;
}

/* Or NULL. */
static const struct site_library *installed_library(const struct doctor *doctor, const char *name)
{
    EACH(package, doctor->site) {
        const struct site_library *library = loader_library_in(package, name);
        if (library && text_ends(library->path, name) && !cuda_wheel_is_spare(doctor, package))
            return library;
    }
    return NULL;
}

/* A folder that has the library, but that the loader does not search; or NULL. */
static const char *folder_with(const struct doctor *doctor, const char *name)
{
    struct arena *arena = doctor->arena;
    const char *found = NULL, *home = getenv("CUDA_HOME"), *root = doctor->environment->loader.root;
    glob_t paths;

    if (installed_library(doctor, name))
        found = loader_path_of(arena, installed_library(doctor, name));
    if (!found && home && file_size_in(file_path_in(arena, home, "lib64"), name) >= 0)
        found = text_format(arena, "%s/lib64/%s", home, name);
    if (!found
        && glob(text_format(
                    arena,
                    "%s/{usr/local/cuda*/lib64,opt/cuda*/lib64,opt/rocm*/lib,usr/local/lib}/%s",
                    root, name),
                GLOB_BRACE, NULL, &paths)
               == 0) {
        found = text_copy(arena, paths.gl_pathv[0]);
        globfree(&paths);
    }
    if (found && text_starts(found, root))
        found += strlen(root);
    return found ? text_slice(arena, found, strlen(found) - strlen(text_base_name(found)) - 1)
                 : NULL;
}

static bool lacks_a_requirement(const struct patient *patient)
{
    struct arena *arena = patient->doctor->arena;
    struct requirements requirements = checkup_requirements(arena, patient->package);
    struct specifier specifier;

    EACH(requirement, requirements) {
        const struct site_package *required =
            site_find(&patient->doctor->site, requirement->project);
        if (!requirement->optional && !strstr(requirement->marker, "python")
            && (!required
                || (specifier_parse(arena, requirement->specifier, &specifier)
                    && !specifier_admits(&specifier, &required->package.name.version))))
            return true;
    }
    return false;
}

struct cure library_cure_by_requirements(const struct patient *patient)
{
    const struct doctor *doctor = patient->doctor;
    struct arena *arena = doctor->arena;
    const struct site_package *package = patient->package;
    const char *extra = checkup_cell(package, "extra");

    if (extra && !checkup_has_extra(package))
        return checkup_install(
            doctor, text_format(arena, "%s[%s]", checkup_project(package), extra), "upgrade");
    if (extra || lacks_a_requirement(patient))
        return checkup_install(doctor, checkup_pin(arena, package, extra), NULL);
    return (struct cure){0};
}

/* Its metadata leads to no CUDA. The extras in the table of loaders are for 12 and later. */
static bool leaves_cuda_to_system(const struct patient *patient)
{
    const struct site_package *package = patient->package;
    struct requirements requirements = checkup_requirements(patient->doctor->arena, package);

    EACH(requirement, requirements)
        if (!requirement->optional
            && (text_starts(requirement->project, "nvidia-")
                || text_is_one_of(requirement->project, "cuda-toolkit " TORCH_PROJECT)))
            return false;
    return !torch_is_extension(&package->package)
           && (!checkup_cell(package, "extra") || cuda_major_of(package) < 12);
}

/* The libraries that it takes from the system. Where that lacks a part of its CUDA, these are
 * likely another CUDA's under the same name, as libcurand.so.10 is. */
static struct strings borrowed_cuda(const struct patient *patient)
{
    struct arena *arena = patient->doctor->arena;
    struct strings names = {0};

    EACH(own, patient->load.libraries)
        EACH(need, (*own)->needs)
            if (need->found && !need->found->library->owner
                && cuda_wheel_with(arena, need->name, cuda_major_of(patient->package)))
                strings_add(arena, &names, need->name);
    return names;
}

/* Installs NVIDIA's wheels for those of the libraries that are nowhere; or none. */
static struct cure cure_by_cuda_wheels(const struct patient *patient, struct strings names)
{
    const struct doctor *doctor = patient->doctor;
    struct arena *arena = doctor->arena;
    struct strings wheels = {0}, borrowed = borrowed_cuda(patient);
    unsigned major = cuda_major_of(patient->package);

    EACH_STRING(name, names) {
        const char *wheel = cuda_wheel_with(arena, name, major);
        if (wheel && !folder_with(doctor, name))
            strings_add(arena, &wheels, wheel);
    }
    if (!wheels.count)
        return (struct cure){0};
    EACH_STRING(name, borrowed)
        if (!installed_library(doctor, name))
            strings_add(arena, &wheels, cuda_wheel_with(arena, name, major));
    if (!lacks_a_requirement(patient))
        return cuda_wheels_install(doctor, wheels, major, NULL);
    PUSH(arena, wheels, checkup_pin(arena, patient->package, NULL));
    return cuda_wheels_install(doctor, wheels, major, CUDA_FROM_WHEELS);
}

/* None unless the environment has all that are missing. */
static struct strings preloads_for(const struct patient *patient, struct strings missing)
{
    struct arena *arena = patient->doctor->arena;
    struct strings names = borrowed_cuda(patient);
    struct site_libraries libraries = {0};

    PUSH_ALL(arena, names, missing);
    EACH_STRING(name, names) {
        const struct site_library *library = installed_library(patient->doctor, name);
        if (library)
            PUSH(arena, libraries, library);
        else if (strings_contain(missing, name))
            return (struct strings){0};
    }
    return loadable_preloads(arena, patient->package, libraries);
}

struct cure library_cure_for_missing(const struct patient *patient, struct strings names,
                                     const char **aside)
{
    const struct doctor *doctor = patient->doctor;
    struct arena *arena = doctor->arena;
    const char *name = names.items[0];
    struct library library = library_named(arena, name, (struct dotted){0});
    const struct site_package *owner = recorded_owner(patient, name);
    struct cure cure =
        library.group == LIBRARY_SYSTEM ? (struct cure){0} : library_cure_by_requirements(patient);
    struct cure other_release = checkup_install(doctor, checkup_project(patient->package), NULL);
    struct strings folders = {0};

    if (owner) {
        *aside = text_format(arena, "was deleted from %s", checkup_title(arena, owner));
        return checkup_reinstall(doctor, owner);
    }
    if (library.group == LIBRARY_DRIVER) {
        *aside =
            "only NVIDIA's driver has; if the environment is for another machine, name its GPU";
        return (struct cure){.command = "wheelyard doctor --select gpu=NAME"};
    }
    if (library.accelerator == ACCELERATOR_CUDA && leaves_cuda_to_system(patient)) {
        cure = cure_by_cuda_wheels(patient, names);
        if (cure.command)
            return checkup_or(doctor, cure, other_release);
    }
    if (cure.command
        && (library.accelerator || library_is_torchs(name)
            || !checkup_cell(patient->package, "extra")))
        return cure;
    EACH_STRING(one, names) {
        const char *folder = folder_with(doctor, one);
        if (!folder && (library.accelerator || library_is_torchs(name)))
            return other_release;
        if (!folder)
            return (struct cure){
                .command = text_format(
                    arena,
                    file_size_in(doctor->environment->loader.root, "etc/redhat-release") < 0
                        ? "apt-file search %s"
                        : "dnf provides %s",
                    text_shell_word(arena, one))};
        strings_add(arena, &folders, folder);
    }
    *aside = "lies where the loader does not search";
    return (struct cure){
        text_format(arena, "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}",
                    text_shell_word(arena, strings_join(arena, folders, ":"))),
        .preloads = preloads_for(patient, names)};
}

struct cure library_cure_for_found(const struct patient *patient, const struct loaded *found)
{
    const struct doctor *doctor = patient->doctor;
    struct arena *arena = doctor->arena;
    struct strings others = {0};

    if (found->path_entry) {
        EACH_PIECE(folder, arena, doctor->environment->loader.library_path, ":;")
            if (!text_equal(folder, found->path_entry))
                PUSH(arena, others, folder);
        if (!others.count)
            return (struct cure){.command = "unset LD_LIBRARY_PATH"};
        return (struct cure){
            .command = text_format(arena, "export LD_LIBRARY_PATH=%s",
                                   text_shell_word(arena, strings_join(arena, others, ":")))};
    }
    if (found->library->fault && found->library->owner)
        return checkup_reinstall(doctor, found->library->owner);

    struct cure cure =
        found->library->owner ? library_cure_by_requirements(patient) : (struct cure){0};
    return cure.command ? cure : checkup_install(doctor, checkup_project(patient->package), NULL);
}
