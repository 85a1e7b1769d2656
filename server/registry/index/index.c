#include "registry/index/index.h"

#include "pkg/name.h"
#include "registry/files/file_link.h"
#include "registry/index/view.h"

bool index_projects(struct op *op, struct strings *names)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && project_rows_names(&txn, names);
}

static void list_files(struct op *op, struct entries listed, struct index_page *page)
{
    EACH(entry, listed) {
        const struct build *build = entry->build;
        PUSH(op->arena, *page,
             {build, file_link(op, build->sha256, build->package.name.text),
              op->files_url ? NULL : build->metadata_sha256,
              offer_index_warning(op->arena, &entry->offer)});
    }
}

bool index_project(struct op *op, const struct selectors *selectors, const char *name,
                   struct index_page *page)
{
    AUTO_TXN struct txn txn = {0};
    const char *upstream = op->registry->upstream, *normal = name_normalize(op->arena, name);
    struct snapshot snapshot;
    struct project project = {0};
    struct builds builds;
    struct entries listed = {0};

    *page = (struct index_page){0};
    if (!snapshot_begin_for(&snapshot, op, &txn, TXN_READ, normal)
        || (normal && !project_rows_find(&txn, normal, &project)))
        return false;
    if (!project.name && (!upstream || !normal))
        return offer_fail_unknown(op->err, name);

    bool open = offer_serves(offer_of_project(&project));
    if (project.name && open
        && !(build_rows_of_project(&txn, normal, NULL, &builds)
             && view_list(&snapshot, op->arena, selectors, builds, &listed)))
        return false;
    if (!project.name || (upstream && project.fallback && open && !listed.count))
        page->upstream_url = text_format(op->arena, "%s/%s/", upstream, normal);
    else
        page->project = project;
    list_files(op, listed, page);
    return true;
}
