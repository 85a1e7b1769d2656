#include "registry/upstream/merge.h"

#include <time.h>

#include "base/date.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/map.h"
#include "catalog/stamp_rows.h"
#include "registry/core/owner.h"
#include "registry/upstream/forecasts.h"

/* More hashes than this under one URL are not believed. */
enum { MAX_AT_ONE_URL = 8 };

/* What is known of a file beside its row. */
struct state {
    struct address *address;
    const char *yanked_before;
    bool was_gone;
    struct build *build; /* of this project; or NULL */
};

/* The files that have one URL, but for its query, which may be a signature. */
struct address {
    size_t files[MAX_AT_ONE_URL], count;
};

struct shelf {
    struct merge *merge;
    struct txn txn; /* with an arena of its own */
    const char *project, *now, *old_enough;
    struct upstream_files files;
    struct LIST_OF(struct state) states;
    struct map addresses, hashes; /* the latter has those that are still listed */
};

static const char *address_of(struct arena *arena, const char *url, const char *filename)
{
    return text_format(arena, "%s %s",
                       text_replace(arena, text_slice(arena, url, strcspn(url, "?")), "%2B", "+"),
                       filename);
}

static void enter(struct shelf *shelf, struct address *address, const struct upstream_file *file)
{
    PUSH(shelf->txn.arena, shelf->states,
         {address, file->yanked, text_equal(file->withheld, "gone"), NULL});
    if (address->count < MAX_AT_ONE_URL)
        address->files[address->count++] = shelf->states.count - 1;
}

static struct upstream_file *file_for(struct shelf *shelf, const struct arrival *arrival)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct listed_file *listed = &arrival->listed;
    const char *key = address_of(&scratch, listed->link, arrival->name.text),
               *upstream = shelf->merge->upstream->name;
    struct address *address = map_at(&shelf->addresses, key, sizeof *address);

    for (size_t i = 0; i < address->count && shelf->files.items; i++) {
        struct upstream_file *file = &shelf->files.items[address->files[i]];
        if (!listed->sha256 || !file->sha256 || text_equal(listed->sha256, file->sha256))
            return file;
    }
    if (address->count == MAX_AT_ONE_URL)
        return NULL;
    const char *stand_in = text_format(&scratch, "%s %s", upstream, key);
    struct upstream_file file = {
        .upstream = upstream,
        .filename = arrival->name.text,
        .uploaded = shelf->now,
        .package.name = arrival->name,
        .stand_in =
            listed->sha256 ? NULL : digest_sha256(shelf->txn.arena, stand_in, strlen(stand_in))};
    PUSH(shelf->txn.arena, shelf->files, file);
    enter(shelf, address, &file);
    return &shelf->files.items[shelf->files.count - 1];
}

static void take(struct upstream_file *file, const struct arrival *arrival)
{
    const struct listed_file *listed = &arrival->listed;

    file->places |= 1U << arrival->place;
    file->url = listed->link;
    file->tag = listed->tag;
    file->yanked = listed->yanked;
    file->requires_python = listed->requires_python;
    file->sha256 = listed->sha256 ? listed->sha256 : file->sha256;
    file->size = listed->size ? listed->size : file->size;
    file->uploaded = listed->uploaded ? listed->uploaded : file->uploaded;
    if (!file->metadata && arrival->name.kind == FILE_WHEEL)
        file->metadata_sha256 = listed->metadata_sha256;
}

static void take_all(struct shelf *shelf, struct arrivals arrivals)
{
    const struct merge *merge = shelf->merge;
    uint32_t kept = (uint32_t)((1ULL << merge->upstream->urls.count) - 1) & ~merge->renewed;

    EACH(file, shelf->files) {
        AUTO_ARENA struct arena scratch = {0};
        enter(shelf,
              map_at(&shelf->addresses, address_of(&scratch, file->url, file->filename),
                     sizeof(struct address)),
              file);
        file->places &= kept;
    }
    EACH(arrival, arrivals) {
        struct upstream_file *file = file_for(shelf, arrival);
        if (file)
            take(file, arrival);
    }
}

/* Another upstream could list these bytes under a name of its own, and so hide them from this one.
 */
static bool find_build(struct shelf *shelf, const struct upstream_file *file, struct state *state)
{
    struct build *build = NULL;

    if (file->sha256 && !build_rows_find(&shelf->txn, file->sha256, &build))
        return false;
    state->build = build && text_equal(build->package.name.project, shelf->project) ? build : NULL;
    return !build || state->build || !build->upstream || !forecasts_is_unread(build)
           || build_rows_forget(&shelf->txn, build);
}

/* Is there, at the same URL, one that is listed now, or one that is stored here? */
static bool has_neighbour(const struct shelf *shelf, const struct state *state, bool stored)
{
    for (size_t i = 0; i < state->address->count; i++) {
        size_t at = state->address->files[i];
        const struct state *other = &shelf->states.items[at];
        if (other != state
            && (stored ? other->build && !other->build->deleted && build_is_stored(other->build)
                       : shelf->files.items[at].places != 0))
            return true;
    }
    return false;
}

static const char *why_withheld(struct shelf *shelf, const struct upstream_file *file,
                                const struct state *state)
{
    if (!file->places)
        return "gone";
    if (file->sha256 && map_find(&shelf->hashes, file->sha256))
        return "copy";
    if (file->sha256)
        map_add(&shelf->hashes, file->sha256, 0);
    if (state->build)
        return NULL;
    if (has_neighbour(shelf, state, true))
        return "changed";
    return shelf->old_enough
                   && strncmp(file->uploaded, shelf->old_enough, strlen("2018-08-01T00:00:00")) > 0
               ? "young"
               : NULL;
}

static void note(struct merge *merge, struct strings *list, const struct upstream_file *file,
                 const char *what)
{
    log_line("the upstream %s %s: %s", merge->upstream->name, what, file->filename);
    PUSH(merge->op->arena, *list, text_copy(merge->op->arena, file->filename));
}

/* A yank or deletion by an admin stays, unless the upstream changes its own. */
static bool follow(struct shelf *shelf, const struct upstream_file *file, const struct state *state)
{
    struct merge *merge = shelf->merge;
    struct build *build = state->build, before = *build;

    if (!file->withheld) {
        build->upstream = merge->upstream->name;
        build->yanked =
            text_equal(file->yanked, state->yanked_before) ? build->yanked : file->yanked;
        if (build->deleted && state->was_gone) {
            build->deleted = NULL;
            build->keeping = KEEPING_EVICTED;
        }
        if (!build_is_stored(build))
            build->keeping = merge->upstream->links ? KEEPING_LINKED : KEEPING_EVICTED;
        build->link = build->keeping == KEEPING_LINKED ? file->url : NULL;
    } else if (!build->deleted && !map_find(&shelf->hashes, file->sha256)
               && text_equal(build->upstream, merge->upstream->name)
               && (!build_is_stored(build)
                   || (merge->upstream->drops && !has_neighbour(shelf, state, false)))) {
        build->deleted = shelf->now;
        note(merge, &merge->dropped, file, "has removed a file, which goes here too");
    }
    if (text_equal(build->upstream, before.upstream) && text_equal(build->yanked, before.yanked)
        && text_equal(build->deleted, before.deleted) && text_equal(build->link, before.link)
        && build->keeping == before.keeping)
        return true;
    merge->has_changed = true;
    return build_rows_update_listing(&shelf->txn, build);
}

static bool settle(struct shelf *shelf)
{
    struct merge *merge = shelf->merge;

    EACH(file, shelf->files)
        if (!find_build(shelf, file, &shelf->states.items[file - shelf->files.items]))
            return false;
    EACH(file, shelf->files) {
        const char *reason =
            why_withheld(shelf, file, &shelf->states.items[file - shelf->files.items]);
        if (text_equal(reason, "changed") && !text_equal(file->withheld, reason))
            note(merge, &merge->changed, file,
                 "has other bytes under an old name, which are withheld");
        file->withheld = reason;
    }
    EACH(state, shelf->states)
        if (state->build && state->build->upstream
            && !follow(shelf, &shelf->files.items[state - shelf->states.items], state))
            return false;
    return true;
}

static bool save(struct shelf *shelf)
{
    struct merge *merge = shelf->merge;
    struct upstream_files kept = {0};
    struct LIST_OF(struct build *) builds = {0};
    bool has_changed = false;

    EACH(file, shelf->files) {
        struct build *build = shelf->states.items[file - shelf->files.items].build;
        if (file->places || build) {
            PUSH(shelf->txn.arena, kept, *file);
            PUSH(shelf->txn.arena, builds, build);
            continue;
        }
        has_changed = true;
        if (!upstream_file_rows_remove(&shelf->txn, file))
            return false;
    }
    if (!forecasts_save(&shelf->txn, merge->upstream, kept, builds.items, &has_changed))
        return false;
    merge->has_changed |= has_changed;
    return !has_changed || stamp_rows_renew(&shelf->txn, shelf->project);
}

static bool claim(struct merge *merge, struct txn *txn, const char *name, struct project project)
{
    if (text_equal(project.upstream, merge->upstream->name))
        return true;
    project = project.name ? project : (struct project){.name = name, .status = "active"};
    project.upstream = merge->upstream->name;
    merge->has_changed = true;
    return project_rows_save(txn, &project);
}

bool merge_project(struct merge *merge, const char *project, struct arrivals arrivals)
{
    AUTO_ARENA struct arena arena = {0};
    int64_t min_age = merge->upstream->min_age;
    struct shelf shelf = {merge,
                          *merge->txn,
                          project,
                          date_now(&arena),
                          min_age ? date_at(&arena, time(NULL) - min_age) : NULL,
                          .addresses.arena = &arena,
                          .hashes.arena = &arena};
    struct owner owner;

    shelf.txn.arena = &arena;
    if (!owner_find(&shelf.txn, merge->all, project, &owner))
        return false;
    if (!owner_admits(&owner, merge->upstream) || (!owner.project.name && !arrivals.count))
        return true;
    if (!claim(merge, &shelf.txn, project, owner.project)
        || !upstream_file_rows_of(&shelf.txn, merge->upstream->name, project, NULL, &shelf.files))
        return false;
    take_all(&shelf, arrivals);
    return settle(&shelf) && save(&shelf);
}
