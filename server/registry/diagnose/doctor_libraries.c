/* Libraries that are not found, or are found in another version.
 *
 * Packages ship plug-ins for software that few machines have, so a failure is a problem only in a
 * library that the package cannot do without; is_essential has the signs. The rest are notes. */
#include "compat/project_notes.h"
#include "inspect/library.h"
#include "pkg/specifier.h"
#include "registry/diagnose/library_cures.h"

enum { MAX_ROUNDS = 12 };

static struct library library_of(struct arena *arena, const struct load_failure *failure)
{
    return library_named(arena, failure->name, (struct dotted){0});
}

static bool is_imported_at_once(struct arena *arena, const struct site_package *package,
                                const char *path)
{
    const char *name = text_base_name(path), *module = text_slice(arena, name, strcspn(name, "."));

    if (name == path)
        return true;

    const char *text =
        installed_text(arena, package->installed.folder,
                       text_format(arena, "%.*s/__init__.py", (int)strcspn(path, "/"), path));
    EACH_PIECE(line, arena, text ? text : "", "\n")
        if ((text_starts(line, "import ") || text_starts(line, "from "))
            && strings_contain(text_split(arena, line, " .,()\r"), module))
            return true;
    return false;
}

/* libtorchcodec_core4.so and libtorchcodec_core7.so are alike, as are MPI.mpich.so and
 * MPI.openmpi.so. */
static const char *variant_key(struct arena *arena, const char *path)
{
    const char *name = text_base_name(path);

    return strings_join(arena,
                        text_split(arena, text_slice(arena, name, strcspn(name, ".")), DIGITS), "");
}

static bool has_sound_variant(const struct patient *patient, const struct site_library *library)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *key = variant_key(&scratch, library->path);

    for (size_t i = 0; i < patient->load.libraries.count; i++)
        if (!patient->failures[i].count
            && text_equal(variant_key(&scratch, patient->load.libraries.items[i]->library->path),
                          key))
            return true;
    return false;
}

static bool is_essential(const struct patient *patient, const struct loaded *loaded,
                         const struct load_failure *failure)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct site_package *package = patient->package;
    const struct site_library *library = loaded->library;
    const struct selectors *machine = &patient->doctor->environment->machine;
    struct library needed = library_of(&scratch, failure);
    bool has_gpu = checkup_has_gpu(patient->doctor, needed.accelerator), has_sound_module = false;
    uint64_t size = 0;

    for (size_t i = 0; i < patient->load.libraries.count; i++) {
        const struct site_library *other = patient->load.libraries.items[i]->library;
        size += other->size;
        has_sound_module |= (other->is_module || other->uses_torch) && !patient->failures[i].count;
    }
    if (library->fault)
        return strstr(library->path, ".cpython-") || strstr(library->path, ".abi3.")
               || library->size >= size / 2;
    if (library->is_module
        && (!has_sound_module || is_imported_at_once(&scratch, package, library->path)))
        return true;
    /* It opens that by name, for this GPU. */
    if (!strings_contain(failure->needer->library->needs, failure->name))
        return true;
    if (!machine->names_gpu && !machine->lacks_gpu)
        has_gpu = facts_say(package->package.facts, "without_gpu", "no");
    if (facts_get(package->package.facts, "alternatives") || has_sound_variant(patient, library))
        return false;
    /* A plug-in for a GPU that is not here is never opened. */
    if (needed.accelerator && !has_gpu && !library->is_module && !library->uses_torch)
        return false;
    if (library == package->lead || library->size >= size / 2)
        return !needed.accelerator || has_gpu || library->uses_torch || library->size >= size / 2;
    return library->is_module && has_gpu && needed.cuda.count;
}

static void report(const struct patient *patient, struct load_failures failures, bool is_problem)
{
    struct doctor *doctor = patient->doctor;
    struct arena *arena = doctor->arena;
    const struct load_failure *first = failures.items;
    const struct loaded *found = first->found;
    const char *start = text_format(arena, "%s %s",
                                    is_problem ? "cannot load" : "does without its optional",
                                    text_base_name(first->needer->path)),
               *aside = "is not found";
    struct strings names = {0};
    struct cure cure = {0};
    bool are_torchs = patient->torch && patient->package != doctor->torch;

    if (found) {
        const struct site_package *owner = found->library->owner;
        const char *where =
            owner ? text_format(arena, "the %s of %s", first->name, checkup_title(arena, owner))
                  : found->path;
        checkup_add(doctor, patient->package, PROBLEM_LIBRARY, is_problem,
                    first->lacking
                        ? text_format(arena, "%s: %s is found first, and lacks %s", start, where,
                                      first->lacking)
                        : text_format(arena, "%s: %s %s", start, where, found->library->fault),
                    is_problem ? library_cure_for_found(patient, found) : cure);
        return;
    }
    PUSH(arena, names, first->name);
    EACH(failure, failures)
        if (!failure->found) {
            strings_add(arena, &names, failure->name);
            are_torchs = are_torchs && loader_find(patient->torch, failure->name);
        }
    if (are_torchs) {
        is_problem = false;
        start = "works on the GPU only after torch is imported";
        aside = "only torch loads";
    } else if (is_problem) {
        cure = library_cure_for_missing(patient, names, &aside);
    }
    checkup_add(
        doctor, patient->package, PROBLEM_LIBRARY, is_problem,
        text_format(arena, "%s: it needs %s, which %s%s%s", start, names.items[0], aside,
                    names.count > 1 ? "; likewise " : "",
                    strings_join(arena, (struct strings){names.items + 1, names.count - 1}, ", ")),
        cure);
}

/* By another problem, which has the cure. */
static bool is_explained(const struct patient *patient, const struct load_failure *failure)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct doctor *doctor = patient->doctor;

    if (!library_of(&scratch, failure).accelerator && !library_is_torchs(failure->name))
        return false;
    if (patient->package != doctor->torch
        && checkup_has(doctor, patient->package, PROBLEM_ACCELERATOR))
        return true;
    return patient->torch && patient->load.process->earlier == patient->torch
           && checkup_has(doctor, doctor->torch, PROBLEM_LIBRARY);
}

static bool is_worth_a_note(const struct patient *patient, const struct site_library *library,
                            const struct load_failure *failure)
{
    AUTO_ARENA struct arena scratch = {0};
    struct library needed = library_of(&scratch, failure);

    return !facts_get(patient->package->package.facts, "alternatives")
           && !has_sound_variant(patient, library)
           && (!needed.accelerator || checkup_has_gpu(patient->doctor, needed.accelerator));
}

/* A project that opens cuDNN checks that it is no older than the one that it was built with. */
static void check_cudnn(const struct patient *patient)
{
    struct arena *arena = patient->doctor->arena;
    struct requirements requirements = checkup_requirements(arena, patient->package);
    struct specifier specifier;

    EACH(requirement, requirements) {
        const struct site_package *cudnn = site_find(&patient->doctor->site, requirement->project);
        if (!cudnn || !text_starts(requirement->project, "nvidia-cudnn-cu")
            || !specifier_parse(arena, requirement->specifier, &specifier))
            continue;

        struct dotted have = dotted_minor(version_text(arena, &cudnn->package.name.version)),
                      least = dotted_minor(requirement->specifier
                                           + strcspn(requirement->specifier, ">=") + 2);
        EACH(need, patient->load.largest->needs)
            if (need->found && need->found->library->owner == cudnn
                && dotted_compare(have, least) < 0)
                checkup_add(patient->doctor, patient->package, PROBLEM_LIBRARY, true,
                            text_format(arena, "needs cuDNN %s or later, but finds the %s of %s",
                                        dotted_text(arena, least), need->name,
                                        checkup_title(arena, cudnn)),
                            library_cure_by_requirements(patient));
    }
}

/* Uninstalling one of two packages that share files takes those from the other. */
static void check_deleted(struct doctor *doctor, const struct site_package *package)
{
    const struct installed_file *largest = NULL;

    EACH(file, package->installed.files)
        if (installed_is_library(file->path) && (!largest || file->size > largest->size))
            largest = file;
    if (largest && file_size_in(package->installed.folder, largest->path) < 0)
        checkup_add(doctor, package, PROBLEM_LIBRARY, true,
                    text_format(doctor->arena, "has lost its library %s", largest->path),
                    checkup_reinstall(doctor, package));
}

static void examine(struct patient *patient)
{
    struct arena *arena = patient->doctor->arena;
    struct package_load *load = &patient->load;
    struct load_failures grave = {0}, optional = {0};

    patient->failures = arena_alloc(arena, (load->libraries.count + 1) * sizeof *patient->failures);
    for (size_t i = 0; i < load->libraries.count; i++)
        patient->failures[i] = loadable_failures(patient->doctor, load->libraries.items[i]);
    for (size_t i = 0; i < load->libraries.count; i++)
        EACH(failure, patient->failures[i]) {
            if (is_explained(patient, failure))
                continue;
            if (is_essential(patient, load->libraries.items[i], failure))
                PUSH(arena, grave, *failure);
            else if (!optional.count
                     && is_worth_a_note(patient, load->libraries.items[i]->library, failure))
                PUSH(arena, optional, *failure);
        }
    if (grave.count)
        report(patient, grave, true);
    else if (optional.count)
        report(patient, optional, false);
    if (load->largest && checkup_cell(patient->package, "opens"))
        check_cudnn(patient);
    check_deleted(patient->doctor, patient->package);
}

struct patients LIST_OF(struct patient);

/* NVIDIA's wheels are loaded by those that need them. */
static struct patients load_all(struct doctor *doctor, struct loader *loader)
{
    const struct process *python = loader_start(loader, NULL), *torch = NULL;
    struct patients patients = {0};

    if (doctor->torch) {
        PUSH(doctor->arena, patients,
             {doctor, doctor->torch, .load = loadable_load(doctor, doctor->torch, python, NULL)});
        torch = patients.items[0].load.process;
    }
    EACH(package, doctor->site) {
        struct patient patient = {doctor, package, .torch = torch};
        if (package == doctor->torch || project_notes_of(&package->package.name).supports_torch)
            continue;
        if (package->libraries.count)
            patient.load = loadable_load(doctor, package, python, torch);
        PUSH(doctor->arena, patients, patient);
    }
    return patients;
}

bool doctor_check_libraries(struct doctor *doctor, struct error *err)
{
    struct loader *loader = loader_new(doctor->arena, &doctor->site, doctor->environment->loader);
    struct patients patients = {0};
    bool has_more = true;

    for (int round = 0; has_more && round < MAX_ROUNDS; round++) {
        patients = load_all(doctor, loader);
        if (!loader_read_pending(loader, &has_more, err))
            return false;
    }
    EACH(patient, patients)
        examine(patient);
    return true;
}
