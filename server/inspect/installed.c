#include "inspect/installed.h"

#include <dirent.h>
#include <fts.h>

#include "base/json.h"
#include "base/url.h"
#include "inspect/limits.h"

enum { MAX_PACKAGES = 20000 };

static void close_folder(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

bool installed_list(struct arena *arena, const char *folder, struct strings *infos,
                    struct error *err)
{
    ON_EXIT(close_folder) DIR *entries = opendir(folder);
    struct strings found = {0};

    if (!entries)
        return FAIL_ERRNO(err, "cannot read the folder %s", folder);
    /* pip leaves ~orch-2.6.0.dist-info behind when it is interrupted. */
    for (struct dirent *entry; (entry = readdir(entries));)
        if ((text_ends(entry->d_name, ".dist-info") || text_ends(entry->d_name, ".egg-info"))
            && !strchr("~-.", *entry->d_name))
            PUSH(arena, found, file_path_in(arena, folder, entry->d_name));
    strings_sort(found);
    PUSH_ALL(arena, *infos, found);
    return infos->count <= MAX_PACKAGES
           || FAIL(err, ERROR_TOO_LARGE, "%s has more than %d packages", folder, MAX_PACKAGES);
}

char *installed_text(struct arena *arena, const char *folder, const char *name)
{
    struct buffer text = {.arena = arena};
    AUTO_FD int fd = -1;
    uint64_t size;

    if (!file_open(file_path_in(arena, folder, name), &fd, &size, ERROR_IGNORED)
        || !file_read_rest(fd, LIMIT_DIRECTORY_SIZE, &text, ERROR_IGNORED))
        return NULL;
    return buffer_text(&text);
}

struct installed_files installed_parse_record(struct arena *arena, char *text)
{
    struct installed_files files = {0};

    for (char *line; files.count < LIMIT_MEMBERS && (line = strsep(&text, "\r\n"));) {
        struct record_line split = dist_info_split_line(line);
        const char *sha256 = *split.entry.sha256 ? text_copy(arena, split.entry.sha256) : NULL;
        if (*split.path && !text_ends(split.path, ".pyc"))
            PUSH(arena, files, {split.path, (uint64_t)split.size, sha256});
    }
    return files;
}

bool installed_is_library(const char *path)
{
    const char *suffix = strstr(text_base_name(path), ".so.");

    return text_ends(path, ".so") || (suffix && text_has_only(suffix + strlen(".so"), DIGITS "."));
}

static int compare_entries(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void add_folder(struct arena *arena, struct installed *installed, const char *name)
{
    char *top[] = {(char *)file_path_in(arena, installed->folder, name), NULL};
    FTS *walk =
        fts_open(top, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, compare_entries);

    if (!walk)
        return;
    for (FTSENT *entry; installed->files.count < LIMIT_MEMBERS && (entry = fts_read(walk));)
        if (entry->fts_level && entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
            PUSH(arena, installed->files,
                 {.path = text_format(arena, "%s%s", name, entry->fts_path + strlen(top[0]))});
    fts_close(walk);
}

/* NULL unless it is editable. */
static const char *source_folder(struct arena *arena, const char *info)
{
    const char *text = installed_text(arena, info, "direct_url.json"), *url;
    json_t *origin;

    if (!text || !json_parse_object(arena, text, strlen(text), &origin, ERROR_IGNORED)
        || !json_true_at(json_object_get(origin, "dir_info"), "editable")
        || !(url = json_text_at(origin, "url")) || !text_starts(url, "file://"))
        return NULL;
    return url_decode(arena, url + strlen("file://"));
}

static struct strings top_folders(struct arena *arena, const char *info)
{
    const char *listed = installed_text(arena, info, "top_level.txt"), *name = text_base_name(info);
    struct strings folders = {0};

    EACH_PIECE(top, arena, listed ? listed : text_slice(arena, name, strcspn(name, "-.")),
               WHITE_SPACE)
        if (text_has_only(top, ALPHANUMERIC "_"))
            strings_add(arena, &folders, top);
    return folders;
}

struct installed installed_read(struct arena *arena, const char *info)
{
    struct installed installed = {
        info, .folder = text_slice(arena, info, (size_t)(text_base_name(info) - info) - 1)};
    const char *sources = source_folder(arena, info);
    char *record = sources ? NULL : installed_text(arena, info, "RECORD");

    if (record) {
        installed.files = installed_parse_record(arena, record);
        return installed;
    }

    struct strings tops = top_folders(arena, info);
    if (sources) {
        const char *inner = file_path_in(arena, sources, "src");
        installed.folder = tops.count && file_size_in(inner, tops.items[0]) >= 0 ? inner : sources;
    }
    EACH_STRING(top, tops)
        add_folder(arena, &installed, top);
    return installed;
}
