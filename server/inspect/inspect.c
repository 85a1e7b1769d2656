#include "inspect/inspect.h"

#include "inspect/dist_info.h"
#include "inspect/naming.h"
#include "inspect/sdist.h"
#include "inspect/wheel_facts.h"

static bool inspect_wheel(struct arena *arena, const struct inspect_input *input,
                          struct scratch_files *files, struct inspection *inspection,
                          struct error *err)
{
    struct package *package = &inspection->package;
    struct zipfile zipfile;
    struct wheel wheel = {.arena = arena, .package = package, .zipfile = &zipfile};
    struct dist_info info;

    if (!zipfile_open(arena, input->fd, input->size, &zipfile, err)
        || !dist_info_read(arena, &zipfile, &info, err)
        || !naming_apply_metadata(arena, buffer_text(&info.metadata), package, &wheel.dropped_local,
                                  err)
        || !dist_info_check_project(arena, &info, package->name.project, err)
        || !variant_facts_read(&wheel, info.folder, err)
        || !survey_take(arena, files, &zipfile, info.record, &wheel.survey, &package->warnings,
                        err))
        return false;
    wheel_facts_settle(&wheel);
    inspection->metadata = info.metadata.data;
    inspection->metadata_size = info.metadata.size;
    return true;
}

static bool inspect_sdist(struct arena *arena, const struct inspect_input *input,
                          struct package *package, struct error *err)
{
    struct buffer pkg_info = {.arena = arena};
    const char *dropped_local;

    if (!sdist_read(input, package->name.kind, &pkg_info, err)
        || !naming_apply_metadata(arena, buffer_text(&pkg_info), package, &dropped_local, err))
        return false;
    naming_offer_facts(arena, package, dropped_local);
    return true;
}

bool inspect_file(struct arena *arena, const struct inspect_input *input,
                  struct scratch_files *files, struct inspection *inspection, struct error *err)
{
    struct package *package = &inspection->package;

    *inspection = (struct inspection){0};
    if (!filename_parse_variant(arena, filename_repair(arena, input->filename), &package->name,
                                err))
        return false;
    return package->name.kind == FILE_WHEEL ? inspect_wheel(arena, input, files, inspection, err)
                                            : inspect_sdist(arena, input, package, err);
}
