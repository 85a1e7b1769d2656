/* The order of a search, from ld.so(8): what is loaded under that name; the rpath of the library
 * that needs it and of each that led to that one, unless it has a runpath; LD_LIBRARY_PATH; its
 * runpath; the cache; the default folders. */
#include "registry/diagnose/loader.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/loader_cache.h"

enum { MAX_OUTSIDE_FILES = 4000, MAX_LINKS = 40 };

#define DEFAULT_FOLDERS "/lib/%-linux-gnu /usr/lib/%-linux-gnu /lib64 /usr/lib64 /lib /usr/lib"
/* An image's own LD_LIBRARY_PATH is not in its files. GPU makers' images set these. */
#define IMAGE_FOLDERS " /usr/local/cuda/lib64 /usr/local/nvidia/lib64 /opt/rocm/lib"

struct file {
    const char *identity; /* NULL if there is no such file */
    const char *real_path;
};

struct system_root {
    const char *folder;
    struct pairs cache;
};

struct loader {
    struct arena *arena;
    struct loader_settings settings;
    struct LIST_OF(struct system_root) roots;
    struct map files;     /* struct file, by path */
    struct map libraries; /* pointers, by identity */
    struct strings pending;
    size_t outside_count;
};

struct queue LIST_OF(struct loaded *);

/* A link in an image that names an absolute path stays in the image. */
static const char *resolve_in(struct arena *arena, const char *root, const char *path)
{
    const char *done = root, *rest = text_after(path, root);
    char target[PATH_MAX];

    if (!*root || !rest || *rest != '/')
        return path;
    for (int links = 0; *(rest += strspn(rest, "/")) && links < MAX_LINKS;) {
        const char *name = text_slice(arena, rest, strcspn(rest, "/")),
                   *next = file_path_in(arena, done, name);
        ssize_t size = readlink(next, target, sizeof target);
        rest += strlen(name);
        if (size > 0) {
            rest = text_format(arena, "%.*s%s", (int)size, target, rest);
            done = *target == '/' ? root : done;
            links++;
        } else if (text_equal(name, "..")) {
            if (!text_equal(done, root))
                done = text_slice(arena, done, (size_t)(text_base_name(done) - done) - 1);
        } else if (!text_equal(name, ".")) {
            done = next;
        }
    }
    return done;
}

static const struct file *file_at(struct loader *loader, const char *path)
{
    struct file *file = map_find(&loader->files, path);
    struct stat status;

    if (file)
        return file;
    file = map_add(&loader->files, path, sizeof *file);
    file->real_path =
        resolve_in(loader->arena, loader->settings.root, text_copy(loader->arena, path));
    if (stat(file->real_path, &status) == 0 && S_ISREG(status.st_mode))
        file->identity = text_format(loader->arena, "%llx:%llx", (unsigned long long)status.st_dev,
                                     (unsigned long long)status.st_ino);
    return file;
}

static const struct site_library **library_slot(struct loader *loader, const struct file *file)
{
    return map_at(&loader->libraries, file->identity, sizeof(const struct site_library *));
}

static const struct site_library unread = {.path = "", .arch = ARCH_ALL};

static const struct site_library *library_of(struct loader *loader, const struct file *file)
{
    const struct site_library **slot = library_slot(loader, file);

    if (!*slot && loader->outside_count++ < MAX_OUTSIDE_FILES)
        PUSH(loader->arena, loader->pending, file->real_path);
    if (!*slot)
        *slot = &unread;
    return *slot;
}

bool loader_read_pending(struct loader *loader, bool *has_more, struct error *err)
{
    struct strings paths = loader->pending;
    struct site_library *libraries;

    *has_more = paths.count;
    loader->pending = (struct strings){0};
    if (!paths.count)
        return true;
    if (!site_read_libraries(loader->arena, paths, &libraries, err))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        if (file_at(loader, paths.items[i])->identity)
            *library_slot(loader, file_at(loader, paths.items[i])) = &libraries[i];
    return true;
}

const char *loader_path_of(struct arena *arena, const struct site_library *library)
{
    return file_path_in(arena, library->owner->installed.folder, library->path);
}

static void add_root(struct loader *loader, const char *folder)
{
    struct arena *arena = loader->arena;
    struct buffer cache = {.arena = arena};
    AUTO_FD int fd = -1;
    uint64_t size;

    if (!file_open(resolve_in(arena, folder, text_format(arena, "%s/etc/ld.so.cache", folder)), &fd,
                   &size, ERROR_IGNORED)
        || !file_read_rest(fd, 16 * MIB, &cache, ERROR_IGNORED))
        cache.size = 0;
    PUSH(arena, loader->roots, {folder, loader_cache_read(arena, buffer_text(&cache), cache.size)});
}

struct loader *loader_new(struct arena *arena, const struct site *site,
                          struct loader_settings settings)
{
    struct loader *loader = ARENA_MAKE(arena, struct loader, arena, settings, .files.arena = arena,
                                       .libraries.arena = arena);

    add_root(loader, settings.root);
    EACH(package, *site)
        EACH(library, package->libraries) {
            const struct file *file = file_at(loader, loader_path_of(arena, library));
            if (file->identity)
                *library_slot(loader, file) = library;
        }
    /* One layer of an image has no system of its own. */
    if (*settings.root
        && !file_at(loader, file_path_in(arena, settings.root, "etc/os-release"))->identity
        && !loader->roots.items[0].cache.count)
        add_root(loader, "");
    return loader;
}

const struct site_library *loader_library_in(const struct site_package *package, const char *name)
{
    EACH(library, package->libraries)
        if (text_equal(library->soname, name) || text_equal(text_base_name(library->path), name))
            return library;
    return NULL;
}

static struct loaded *find_in(const struct process *process, const char *key, bool is_name)
{
    for (; process; process = process->earlier) {
        struct loaded **found = map_find(is_name ? &process->by_name : &process->by_file, key);
        if (found)
            return *found;
    }
    return NULL;
}

struct loaded *loader_find(const struct process *process, const char *name)
{
    return find_in(process, name, true);
}

static void remember(struct map *map, const char *key, struct loaded *loaded)
{
    if (key && !map_find(map, key))
        *(struct loaded **)map_add(map, key, sizeof(struct loaded *)) = loaded;
}

struct search {
    struct process *process;
    struct queue *queue;
    const struct loaded *needer; /* or NULL */
    const char *name;
};

/* NULL if there is no such file, or if it is for another architecture. */
static struct loaded *try_file(struct search search, const char *path)
{
    struct loader *loader = search.process->loader;
    const struct file *file = file_at(loader, path);

    if (!file->identity)
        return NULL;

    const struct site_library *library = library_of(loader, file);
    struct loaded *loaded = find_in(search.process, file->identity, false);
    if (search.needer && library->arch && search.needer->library->arch
        && !(library->arch & search.needer->library->arch))
        return NULL;
    if (loaded)
        return loaded;
    loaded = ARENA_MAKE(loader->arena, struct loaded, text_copy(loader->arena, path), library,
                        search.needer, .process = search.process);
    remember(&search.process->by_file, file->identity, loaded);
    remember(&search.process->by_name, library->soname, loaded);
    PUSH(loader->arena, *search.queue, loaded);
    return loaded;
}

/* `holder` has the list as its rpath or runpath. */
static struct loaded *try_folders(struct search search, const struct loaded *holder,
                                  const char *folders)
{
    if (!folders)
        return NULL;

    AUTO_ARENA struct arena scratch = {0};
    const char *origin =
        text_slice(&scratch, holder->path, (size_t)(text_base_name(holder->path) - holder->path));
    EACH_PIECE(folder, &scratch, folders, ":") {
        const char *root = *folder == '/' ? search.process->loader->settings.root : "",
                   *expanded =
                       text_replace(&scratch, text_replace(&scratch, folder, "${ORIGIN}", origin),
                                    "$ORIGIN", origin);
        struct loaded *found =
            try_file(search, text_format(&scratch, "%s%s/%s", root, expanded, search.name));
        if (found)
            return found;
    }
    return NULL;
}

static struct loaded *try_library_path(struct search search)
{
    struct loader *loader = search.process->loader;
    AUTO_ARENA struct arena scratch = {0};

    if (!loader->settings.library_path)
        return NULL;
    EACH_PIECE(folder, &scratch, loader->settings.library_path, ":;") {
        const char *path = file_path_in(&scratch, folder, search.name);
        struct loaded *found =
            try_file(search, text_format(&scratch, "%s%s", loader->settings.root, path));
        if (!found)
            found = try_file(search, path);
        if (found && found->parent == search.needer)
            found->path_entry = text_copy(loader->arena, folder);
        if (found)
            return found;
    }
    return NULL;
}

static struct loaded *try_system(struct search search, const struct system_root *root)
{
    AUTO_ARENA struct arena scratch = {0};
    unsigned arch = search.needer->library->arch;
    const char *folders =
        text_replace(&scratch, *root->folder ? DEFAULT_FOLDERS IMAGE_FOLDERS : DEFAULT_FOLDERS, "%",
                     arch == ARCH_PPC64LE ? "powerpc64le" : platform_arch_names(&scratch, arch));
    struct loaded *found = NULL;

    EACH(entry, root->cache)
        if (!found && text_equal(entry->key, search.name))
            found = try_file(search, text_format(&scratch, "%s%s", root->folder, entry->value));
    EACH_PIECE(folder, &scratch, folders, " ")
        if (!found)
            found = try_file(search,
                             text_format(&scratch, "%s%s/%s", root->folder, folder, search.name));
    return found;
}

static struct loaded *try_packages(struct search search, struct site_packages packages)
{
    EACH(package, packages) {
        const struct site_library *library = loader_library_in(*package, search.name);
        if (library)
            return try_file(search, loader_path_of(search.process->loader->arena, library));
    }
    return NULL;
}

static struct loaded *find_library(struct search search)
{
    struct process *process = search.process;
    const struct loaded *needer = search.needer;
    struct loaded *found = loader_find(process, search.name);

    if (strchr(search.name, '/')) {
        const char *name = text_base_name(search.name),
                   *folder = text_slice(process->loader->arena, search.name,
                                        (size_t)(name - search.name));
        search.name = name;
        return try_folders(search, needer, folder);
    }
    if (!found)
        found = try_packages(search, process->first);
    for (const struct loaded *holder = needer->library->runpath ? NULL : needer; holder && !found;
         holder = holder->parent)
        if (!holder->library->runpath)
            found = try_folders(search, holder, holder->library->rpath);
    if (!found)
        found = try_library_path(search);
    if (!found)
        found = try_folders(search, needer, needer->library->runpath);
    EACH(root, process->loader->roots)
        if (!found)
            found = try_system(search, root);
    return found ? found : try_packages(search, process->last);
}

static void add_need(struct process *process, struct queue *queue, struct loaded *needer,
                     const char *name)
{
    struct loaded *found = find_library((struct search){process, queue, needer, name});

    if (found)
        remember(&process->by_name, name, found);
    PUSH(process->loader->arena, needer->needs, {name, found});
}

static void load_needs(struct process *process, struct queue *queue)
{
    for (size_t i = 0; i < queue->count; i++) {
        struct loaded *needer = queue->items[i];
        EACH_STRING(name, needer->library->needs)
            add_need(process, queue, needer, name);
    }
}

/* No name is the program's, so it is remembered under one that no library has. */
#define PROGRAM_NAME "/"

struct process *loader_start(struct loader *loader, const struct process *earlier)
{
    struct arena *arena = loader->arena;
    struct process *process = ARENA_MAKE(arena, struct process, loader, earlier,
                                         .by_name.arena = arena, .by_file.arena = arena);
    struct queue queue = {0};

    if (earlier || !loader->settings.program)
        return process;

    const char *path = file_at(loader, loader->settings.program)->real_path;
    struct loaded *program = try_file((struct search){process, .queue = &queue}, path);
    if (program)
        remember(&process->by_name, PROGRAM_NAME, program);
    load_needs(process, &queue);
    return process;
}

struct loaded *loader_load(struct process *process, const struct site_library *library)
{
    struct queue queue = {0};
    struct loaded *loaded = try_file((struct search){process, .queue = &queue},
                                     loader_path_of(process->loader->arena, library));

    if (queue.count)
        queue.items[0]->parent = loader_find(process, PROGRAM_NAME);
    load_needs(process, &queue);
    return loaded;
}

void loader_open(struct process *process, struct loaded *opener, const char *name)
{
    struct queue queue = {0};

    add_need(process, &queue, opener, name);
    load_needs(process, &queue);
}
