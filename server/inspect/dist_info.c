#include "inspect/dist_info.h"

#include "inspect/limits.h"
#include "pkg/dotted.h"
#include "pkg/name.h"

#define SUFFIX ".dist-info"

static bool find_folder(struct arena *arena, const struct zipfile *zipfile, const char **folder,
                        struct error *err)
{
    EACH(member, *zipfile) {
        const char *suffix = strstr(member->path, SUFFIX "/");
        size_t size = strcspn(member->path, "/");
        if (!suffix || suffix > member->path + size)
            continue;
        if (!*folder)
            *folder = text_slice(arena, member->path, size);
        else if (strlen(*folder) != size || !text_starts(member->path, *folder))
            return FAIL(err, ERROR_INVALID,
                        "the wheel has two .dist-info folders, '%.200s' and '%.*s'; build it again "
                        "from a clean tree",
                        *folder, (int)size, member->path);
    }
    return *folder
           || FAIL(err, ERROR_INVALID,
                   "the archive has no .dist-info/METADATA, so it is not a wheel; build it with "
                   "`python -m build --wheel`");
}

static bool find_file(struct arena *arena, const struct zipfile *zipfile, const char *folder,
                      const char *name, const struct member **member, struct error *err)
{
    *member = zipfile_find(zipfile, text_format(arena, "%s/%s", folder, name));
    return *member
           || FAIL(err, ERROR_INVALID, "the wheel has no %.200s/%s; build it again", folder, name);
}

static bool check_wheel_format(const struct zipfile *zipfile, const struct member *wheel,
                               struct error *err)
{
    static const char field[] = "Wheel-Version:";
    AUTO_ARENA struct arena scratch = {0};
    struct buffer text = {.arena = &scratch};

    if (!zipfile_unpack_whole(zipfile, wheel, LIMIT_METADATA_SIZE, &text, err))
        return false;
    const char *found = strcasestr(buffer_text(&text), field);
    const char *value = found ? found + strlen(field) : "";
    return dotted_prefix(value + strspn(value, " \t"), NULL).part[0] == 1
           || FAIL(err, ERROR_INVALID,
                   "%.200s does not say Wheel-Version 1.x, the format that installers read; build "
                   "the wheel again",
                   wheel->path);
}

bool dist_info_read(struct arena *arena, const struct zipfile *zipfile, struct dist_info *info,
                    struct error *err)
{
    const struct member *metadata, *wheel;

    *info = (struct dist_info){.metadata = {.arena = arena}};
    return find_folder(arena, zipfile, &info->folder, err)
           && find_file(arena, zipfile, info->folder, "METADATA", &metadata, err)
           && find_file(arena, zipfile, info->folder, "WHEEL", &wheel, err)
           && find_file(arena, zipfile, info->folder, "RECORD", &info->record, err)
           && check_wheel_format(zipfile, wheel, err)
           && zipfile_unpack_whole(zipfile, metadata, LIMIT_METADATA_SIZE, &info->metadata, err);
}

bool dist_info_check_project(struct arena *arena, const struct dist_info *info, const char *project,
                             struct error *err)
{
    char *stem = text_slice(arena, info->folder, strlen(info->folder) - strlen(SUFFIX));

    for (char *end = strchr(stem, '\0'); end; end = strrchr(stem, '-')) {
        *end = '\0';
        if (!text_equal(name_normalize(arena, stem), project))
            continue;
        /* Installers take the first hyphen for the one before the version. */
        return !strchr(stem, '-')
               || FAIL(err, ERROR_INVALID,
                       "the folder '%.200s' has a hyphen in the project's name, which breaks pip "
                       "and uv; name it '%.200s%.200s', and build the wheel again",
                       info->folder, text_replace(arena, stem, "-", "_"),
                       info->folder + strlen(stem));
    }
    return FAIL(err, ERROR_INVALID,
                "the folder '%.200s' is not named for the project %s; build the wheel again",
                info->folder, project);
}
