/* The list of bundles, and one bundle. */
#include "registry/manage/bundles.h"
#include "pages/facts_shown.h"
#include "pages/frame.h"
#include "pages/shown.h"
#include "pkg/name.h"
#include "registry/describe/describe.h"
#include "registry/describe/supply.h"
#include "registry/search/browse.h"

enum { MAX_LIBRARIES = 12, MAX_FILES = 500, MAX_BUILDS = 50, MAX_EXAMINED = 5000 };

static json_t *show_bundle(const struct page *page, const struct bundle *bundle, json_t *described)
{
    struct arena *arena = page->op->arena;
    struct strings names = {0};
    json_t *library;
    size_t index;

    json_array_foreach(bundle->libraries, index, library) {
        struct strings own = json_to_strings(arena, json_object_get(library, "names"));
        if (own.count && index <= MAX_LIBRARIES)
            PUSH(arena, names, index < MAX_LIBRARIES ? own.items[0] : "…");
    }
    shown_bundle(described);
    json_put(described, "supplies", json_text(strings_join(arena, names, ", ")));
    json_put(described, "projects", json_text(text_replace(arena, bundle->projects, ",", ", ")));
    return described;
}

bool page_bundles(struct page *page)
{
    AUTO_TXN struct txn txn = {0};
    json_t *data = json_keep(page->op->arena, json_pack("{s[]}", "bundles"));
    struct snapshot snapshot;

    if (!snapshot_begin(&snapshot, page->op, &txn, TXN_READ) || !snapshot_load_bundles(&snapshot))
        return false;
    EACH(bundle, snapshot.bundles)
        json_array_append(json_object_get(data, "bundles"),
                          show_bundle(page, bundle, describe_bundle(&snapshot, bundle)));
    return frame_render(page, "bundles", "/bundles/", data);
}

/* The search for the builds that need one bundle. */
struct users {
    struct snapshot *snapshot;
    const struct bundle *bundle;
    struct strings hashes; /* of the first few */
    size_t count, examined;
    bool partial;
};

static bool note_if_user(void *context, struct arena *scratch, const struct entry *entry)
{
    struct users *users = context;
    struct arena *arena = users->snapshot->op->arena;
    const struct package *package = &entry->build->package;
    struct bundles linked =
        supply_for(scratch, users->snapshot, package, package->name.project).bundles;

    users->examined++;
    EACH(bundle, linked)
        if (bundle->id == users->bundle->id && users->count++ < MAX_BUILDS)
            PUSH(arena, users->hashes, text_copy(arena, entry->build->sha256));
    return true;
}

static bool find_users(struct snapshot *snapshot, struct users *users)
{
    struct op *op = snapshot->op;
    struct browse_query query;
    struct strings projects;

    if (!project_rows_names(snapshot->txn, &projects)
        || !browse_parse_query(op, (struct pairs){0}, &query))
        return false;
    EACH_STRING(project, projects) {
        size_t room = MAX_EXAMINED - users->examined, total = 0;
        query.project = project;
        if (name_glob_matches(users->bundle->projects, project)
            && !browse_walk(snapshot, &query, room, note_if_user, users, &total))
            return false;
        users->partial = total > room;
        if (users->partial)
            break;
    }
    return true;
}

static bool add_users(const struct page *page, struct snapshot *snapshot,
                      const struct bundle *bundle, json_t *data)
{
    struct users users = {.snapshot = snapshot, .bundle = bundle};
    json_t *builds = json_keep(page->op->arena, json_array()), *described;
    struct build *build;

    if (!find_users(snapshot, &users))
        return false;
    EACH_STRING(sha256, users.hashes) {
        if (!snapshot_find(snapshot->txn, sha256, false, &build)
            || !describe_build_briefly(snapshot, NULL, build, &described))
            return false;
        shown_build(page, described);
        json_array_append(builds, described);
    }
    json_put(data, "listing", shown_listing(json_incref(builds)));
    json_put(data, "count", json_integer((json_int_t)users.count));
    json_put(data, "cut", json_boolean(users.partial || users.count > MAX_BUILDS));
    return true;
}

static json_t *describe_files(json_t *all)
{
    json_t *files = json_array(), *file;
    size_t index;

    json_array_foreach(all, index, file)
        if (index < MAX_FILES)
            json_array_append_new(
                files, json_pack("{sO ss? ss? so}", "path", json_object_get(file, "path"), "link",
                                 json_text_at(file, "link"), "url", json_text_at(file, "url"),
                                 "size", shown_size(json_object_get(file, "size"))));
    return json_pack("{so sI}", "list", files, "count",
                     (json_int_t)(json_array_size(all) - json_array_size(files)));
}

bool page_bundle(struct page *page)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = page->op;
    json_t *data = frame_data(page), *described;
    struct snapshot snapshot;
    struct bundle bundle;

    if (!snapshot_begin(&snapshot, op, &txn, TXN_READ)
        || !bundles_find(&snapshot, page->subject, &bundle)
        || !describe_bundle_whole(&snapshot, &bundle, &described)
        || !add_users(page, &snapshot, &bundle, data))
        return false;
    json_put(data, "bundle", json_incref(show_bundle(page, &bundle, described)));
    json_put(data, "facts", facts_shown_rows(&bundle.package));
    json_put(data, "files", describe_files(json_object_get(described, "files")));
    return frame_render(page, "bundle",
                        text_format(op->arena, "/bundles/%lld/", (long long)bundle.id), data);
}
