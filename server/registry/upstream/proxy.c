#include "registry/upstream/proxy.h"

#include "base/map.h"
#include "pkg/name.h"
#include "registry/core/offer.h"
#include "registry/core/owner.h"
#include "registry/files/download.h"
#include "registry/files/file_link.h"
#include "registry/upstream/lookup.h"

struct proxy {
    const struct upstream *upstream;
    struct selectors view;
    uint32_t places; /* of the pages that count; 0 for all */
};

/* Fails unless the project is that upstream's. */
static bool begin(struct op *op, struct txn *txn, const char *name, const char *project,
                  const struct upstream **upstream)
{
    struct upstreams all;
    struct owner owner;

    if (!lookup_project(op, project, LOOKUP_USUAL) || !op_begin(op, txn, TXN_READ)
        || !upstream_rows_all(txn, &all) || !owner_find(txn, all, project, &owner))
        return false;
    *upstream = owner.upstream;
    if (!owner.upstream || !text_equal(owner.upstream->name, name)
        || (owner.project.is_hosted && !owner.project.merges))
        return FAIL(op->err, ERROR_NOT_FOUND, "%s does not come from an upstream named %.80s",
                    project, name);
    return owner_check_visibility(txn, owner.upstream, project);
}

static bool has_path(struct arena *arena, const char *url, struct strings path)
{
    struct strings own = text_split(arena, url_path_of(arena, url), "/");

    EACH(segment, own)
        *segment = url_decode(arena, *segment);
    return strings_equal(own, path);
}

static bool read_index_path(struct op *op, struct strings path, struct proxy *proxy)
{
    const struct upstream *upstream = proxy->upstream;

    for (size_t place = 0; place < upstream->urls.count; place++)
        proxy->places |= (uint32_t)has_path(op->arena, upstream->urls.items[place], path) << place;
    if (proxy->places)
        return true;
    if (!path.count || !text_equal(path.items[path.count - 1], "simple"))
        return FAIL(op->err, ERROR_NOT_FOUND,
                    "the pages of this upstream are under /proxy/%s/simple/", upstream->name);
    return selectors_add_path(op->arena, &proxy->view, (struct strings){path.items, path.count - 1},
                              op->err);
}

/* By each file's key. */
static bool find_urls(struct txn txn, const struct proxy *proxy, const char *project,
                      struct map *urls)
{
    AUTO_ARENA struct arena scratch = {0};
    struct upstream_files files;

    txn.arena = &scratch;
    if (!upstream_file_rows_in(
            &txn, (struct name_range){proxy->upstream->name, project, "", NAME_RANGE_END}, &files))
        return false;
    EACH(file, files) {
        if (proxy->places && file->places && !(file->places & proxy->places))
            continue;
        const char **url = map_at(urls, upstream_file_key(file), sizeof *url);
        if (!*url || !file->withheld)
            *url = text_copy(urls->arena, file->url);
    }
    return true;
}

bool proxy_project(struct op *op, const char *upstream, struct strings path,
                   struct index_page *page)
{
    AUTO_TXN struct txn txn = {0};
    const char *name = path.items[--path.count], *project = name_normalize(op->arena, name);
    struct map *urls = ARENA_NEW(op->arena, struct map);
    struct proxy proxy = {0};

    urls->arena = op->arena;
    if (!project)
        return offer_fail_unknown(op->err, name);
    if (!begin(op, &txn, upstream, project, &proxy.upstream) || !read_index_path(op, path, &proxy)
        || !find_urls(txn, &proxy, project, urls))
        return false;
    txn_end(&txn);
    page->among = urls;
    if (!index_project(op, &proxy.view, name, page))
        return false;
    EACH(file, *page)
        file->url =
            text_format(op->arena, "%s/proxy/%s%s", op->base.path, upstream,
                        url_path_of(op->arena, *(const char **)map_find(urls, file->build->key)));
    return page->project.name || offer_fail_unknown(op->err, name);
}

bool proxy_file(struct op *op, const char *upstream, struct strings path, const char **link)
{
    AUTO_TXN struct txn txn = {0};
    const char *asked = path.items[path.count - 1];
    const char *filename =
        text_slice(op->arena, asked,
                   strlen(asked) - text_ends(asked, METADATA_SUFFIX) * strlen(METADATA_SUFFIX));
    const struct upstream *found;
    struct strings wanted = {0};
    struct upstream_files files;
    struct filename name;

    EACH_STRING(segment, path)
        PUSH(op->arena, wanted, segment == asked ? filename : segment);
    if (!filename_parse_listed(op->arena, filename, NULL, &name))
        return FAIL(op->err, ERROR_NOT_FOUND,
                    "this is no wheel or sdist; a project's page ends in a slash");
    if (!begin(op, &txn, upstream, name.project, &found)
        || !upstream_file_rows_named(&txn, upstream, &name, &files))
        return false;
    *link = NULL;
    /* A file that was replaced has the older row, and so keeps its path. */
    EACH(file, files)
        if (!*link && has_path(op->arena, file->url, wanted))
            *link = file_link(op, upstream_file_key(file), asked);
    return *link
           || FAIL(op->err, ERROR_NOT_FOUND, "the upstream %s lists no file at this path",
                   upstream);
}
