#include "registry/search/roster.h"

#include "compat/reference.h"
#include "compat/stack.h"
#include "registry/core/project_cache.h"
#include "registry/core/siblings.h"

/* Rows have the numbers of profiles. Only these lists hold rows, so none outlives this. */
static void release_roster(void *object)
{
    struct roster *roster = object;

    EACH_OF(list, roster->lists) {
        arena_release(&list->arena);
        *list = (struct roster_list){0};
    }
    profiles_release(&roster->profiles);
}

struct roster *roster_new(struct arena *arena)
{
    struct roster *roster = ARENA_NEW(arena, struct roster);

    *roster = (struct roster){.lock = PTHREAD_MUTEX_INITIALIZER};
    arena_defer(arena, release_roster, roster);
    return roster;
}

int roster_status_of(const struct entry *entry)
{
    if (entry->build->stage && offer_recommends(entry->offer.standing))
        return ROSTER_STAGED;
    return (int)entry->offer.standing;
}

const char *roster_status_name(int status)
{
    return status == ROSTER_STAGED ? "staged" : offer_name(status);
}

struct reading {
    struct snapshot snapshot;
    struct arena *arena;
    struct roster_project *project;
    struct siblings siblings;
};

static uint32_t day_number(const char *date)
{
    uint32_t number = 0;

    for (; *date && *date != 'T'; date++)
        number = *date == '-' ? number : 10 * number + (uint32_t)(*date - '0');
    return number;
}

static bool add_row(void *context, struct arena *scratch, const struct build *build, bool *keep)
{
    struct reading *reading = context;
    struct roster_project *project = reading->project;
    const char *built = facts_get(build->package.facts, "built");
    struct buffer covering = {.arena = scratch};
    struct entry entry;

    *keep = false;
    if (!snapshot_enter(&reading->snapshot, build, &entry))
        return false;

    struct roster_row row = {.id = build->id,
                             .size = build->size,
                             .built = day_number(built ? built : ""),
                             .standing = entry.offer.standing,
                             .status = (uint8_t)roster_status_of(&entry),
                             .is_wheel = filename_is_plain_wheel(&build->package.name)};
    EACH(advisory, entry.advisories)
        buffer_format(&covering, "%lld ", (long long)(*advisory)->id);
    profiles_add(&reading->snapshot.op->registry->roster->profiles, &build->package,
                 siblings_of(&reading->siblings, &build->package), buffer_text(&covering),
                 row.profiles);
    PUSH(reading->arena, *project, row);
    project->has_wheels |= row.is_wheel;
    project->has_gpu_builds =
        project->has_gpu_builds || (row.is_wheel && stack_is_chosen_for(&build->package));
    if (text_equal(project->name, TORCH_PROJECT))
        torch_builds_add(reading->arena, &project->torches, &build->package);
    return true;
}

static bool read_project(struct txn *txn, const char *name, void *snapshot, void *data)
{
    AUTO_ARENA struct arena scratch = {0};
    struct txn brief = *txn;
    struct roster_project *project = data;

    brief.arena = &scratch;
    project->name = name;

    struct reading reading = {snapshot_within(snapshot, &brief), txn->arena, .project = project};
    if (!siblings_read(&brief, name, true, &reading.siblings)
        || !build_rows_scan(&brief, &(struct build_scan){name, NULL, 1, add_row, &reading},
                            &(struct builds){0}))
        return false;
    project->items =
        arena_resize(txn->arena, project->items, project->count * sizeof *project->items);
    return !text_equal(name, TORCH_PROJECT)
           || project_cache_torches(reading.snapshot.op->registry->projects, txn, &project->torches,
                                    &project->torches);
}

static int compare_with_project(const void *name, const void *project)
{
    return strcmp(name, ((const struct roster_project *)project)->name);
}

const struct roster_project *roster_find(const struct roster *roster, const char *name)
{
    return SEARCH(roster->projects, name, compare_with_project);
}

/* The old list is held until the new one is made, so only what has changed is read. */
static bool refresh(struct roster *roster, struct roster_list *list, struct snapshot *snapshot,
                    int64_t overall)
{
    static const struct project_part part = {sizeof(struct roster_project), .read = read_project};
    AUTO_ARENA struct arena arena = {0};
    struct roster_list fresh = {.is_read = true, .stamp = overall};
    struct txn txn = *snapshot->txn;
    struct stamps stamps;

    txn.arena = &arena;
    if (!stamp_rows_of_projects(&txn, &stamps))
        return false;
    EACH(stamp, stamps) {
        const struct roster_project *project =
            project_cache_take(snapshot->op->registry->projects, &txn, &part, *stamp, snapshot);
        if (!project)
            return false;
        PUSH(&arena, fresh.projects, *project);
        if (project->torches.count)
            fresh.torches = project->torches;
    }
    roster->profiles.torches = &list->torches;
    if (!torch_builds_equal(list->torches, fresh.torches))
        profiles_forget_torches(&roster->profiles);
    fresh.arena = arena;
    arena = list->arena;
    *list = fresh;
    return true;
}

static bool is_cluttered(const struct roster *roster)
{
    AUTO_ARENA struct arena scratch = {0};
    bool *is_used[TRAIT_COUNT];
    size_t all = 0, used = 0;

    for (int trait = 0; trait < TRAIT_COUNT; trait++) {
        all += roster->profiles.traits[trait].count;
        is_used[trait] = arena_alloc(&scratch, roster->profiles.traits[trait].count * sizeof(bool));
    }
    EACH_OF(list, roster->lists)
        EACH(project, list->projects)
            EACH(row, *project)
                for (int trait = 0; trait < TRAIT_COUNT; trait++) {
                    used += !is_used[trait][row->profiles[trait]];
                    is_used[trait][row->profiles[trait]] = true;
                }
    return all - used >= used + ROSTER_SPARE_PROFILES;
}

static bool catch_up(struct roster *roster, struct roster_list *list, struct snapshot *snapshot,
                     int64_t stamp)
{
    if (list->is_read && list->stamp == stamp)
        return true;
    if (!refresh(roster, list, snapshot, stamp))
        return false;
    if (!is_cluttered(roster))
        return true;
    release_roster(roster);
    return refresh(roster, list, snapshot, stamp);
}

bool roster_open(struct snapshot *snapshot, struct roster **opened)
{
    struct roster *roster = snapshot->op->registry->roster;
    struct roster_list *list = &roster->lists[snapshot->op->sees_private];
    uint64_t generation = reference_generation();
    int64_t stamp;

    if (!stamp_rows_overall(snapshot->txn, &stamp))
        return false;
    pthread_mutex_lock(&roster->lock);
    *opened = roster;
    profiles_trim(&roster->profiles);
    if (roster->reference_generation != generation)
        release_roster(roster);
    roster->reference_generation = generation;
    if (!catch_up(roster, list, snapshot, stamp))
        return false;
    roster->projects = list->projects;
    roster->profiles.torches = &list->torches;
    return true;
}

void roster_close(struct roster **roster)
{
    if (*roster)
        pthread_mutex_unlock(&(*roster)->lock);
    *roster = NULL;
}
