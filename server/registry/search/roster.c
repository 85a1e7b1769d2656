#include "registry/search/roster.h"

#include "catalog/stamp_rows.h"
#include "compat/reference.h"
#include "compat/stack.h"
#include "registry/core/hosted_torches.h"

static void release_projects(struct roster *roster)
{
    EACH(project, roster->projects)
        arena_release(&project->arena);
    arena_release(&roster->arena);
    roster->projects = (struct roster_projects){0};
}

static void release_roster(void *object)
{
    struct roster *roster = object;

    release_projects(roster);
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
    struct profiles *profiles;
    struct roster_project *project;
    struct neighbours neighbours;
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
    profiles_add(reading->profiles, &build->package,
                 neighbours_of(&reading->neighbours, &build->package), buffer_text(&covering),
                 row.profiles);
    PUSH(&project->arena, *project, row);
    project->has_wheels |= row.is_wheel;
    project->has_gpu_builds =
        project->has_gpu_builds || (row.is_wheel && stack_is_chosen_for(&build->package));
    if (text_equal(project->name, TORCH_PROJECT))
        torch_builds_add(&project->arena, &project->torches, &build->package);
    return true;
}

static bool read_project(struct roster *roster, struct snapshot *snapshot, struct stamp stamp,
                         struct roster_project *project)
{
    AUTO_ARENA struct arena scratch = {0};
    struct txn txn = *snapshot->txn;
    struct reading reading = {.profiles = &roster->profiles, .project = project};
    struct build_scan scan = {
        .project = stamp.project, .limit = 1, .filter = add_row, .context = &reading};
    struct builds none;

    txn.arena = &scratch;
    *project = (struct roster_project){.stamp = stamp.value};
    project->name = text_copy(&project->arena, stamp.project);
    reading.snapshot = snapshot_within(snapshot, &txn);
    if (!neighbours_read(&txn, stamp.project, true, &reading.neighbours)
        || !build_rows_scan(&txn, &scan, &none)) {
        arena_release(&project->arena);
        return false;
    }
    if (text_equal(project->name, TORCH_PROJECT))
        hosted_torches_remember(snapshot->op->registry->torches, &txn, stamp.value,
                                project->torches);
    project->items =
        arena_resize(&project->arena, project->items, project->count * sizeof *project->items);
    return true;
}

static int compare_with_project(const void *name, const void *project)
{
    return strcmp(name, ((const struct roster_project *)project)->name);
}

const struct roster_project *roster_find(const struct roster *roster, const char *name)
{
    return SEARCH(roster->projects, name, compare_with_project);
}

/* While the old list is still there to compare with. */
static void follow_torch(struct roster *roster, struct roster_projects fresh)
{
    const struct roster_project *torch = SEARCH(fresh, TORCH_PROJECT, compare_with_project);
    struct torch_builds torches = torch ? torch->torches : (struct torch_builds){0};

    if (!torch_builds_equal(roster->profiles.torches, torches))
        profiles_forget_judgements(&roster->profiles, ASPECT_GPU);
    roster->profiles.torches = torches;
}

/* Both lists are by name. A project that is unchanged moves to the new list with its memory. */
static bool refresh(struct roster *roster, struct snapshot *snapshot)
{
    AUTO_ARENA struct arena scratch = {0};
    struct txn txn = *snapshot->txn;
    struct arena arena = {0};
    struct roster_projects fresh = {0}, old = roster->projects;
    struct stamps stamps;
    size_t at = 0;

    txn.arena = &scratch;
    bool read = stamp_rows_of_projects(&txn, &stamps);
    EACH(stamp, stamps) {
        struct roster_project project;
        while (at < old.count && strcmp(old.items[at].name, stamp->project) < 0)
            at++;
        if (at < old.count && old.items[at].stamp == stamp->value
            && text_equal(old.items[at].name, stamp->project)) {
            PUSH(&arena, fresh, old.items[at]);
            old.items[at++].arena = (struct arena){0};
        } else if (read) {
            read = read_project(roster, snapshot, *stamp, &project);
            if (read)
                PUSH(&arena, fresh, project);
        }
    }
    follow_torch(roster, fresh);
    release_projects(roster);
    roster->arena = arena;
    roster->projects = fresh;
    return read;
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
    EACH(project, roster->projects)
        EACH(row, *project)
            for (int trait = 0; trait < TRAIT_COUNT; trait++) {
                used += !is_used[trait][row->profiles[trait]];
                is_used[trait][row->profiles[trait]] = true;
            }
    return all - used >= used + ROSTER_SPARE_PROFILES;
}

static bool catch_up(struct roster *roster, struct snapshot *snapshot)
{
    if (!refresh(roster, snapshot))
        return false;
    if (!is_cluttered(roster))
        return true;
    release_roster(roster);
    return refresh(roster, snapshot);
}

bool roster_open(struct snapshot *snapshot, struct roster **opened)
{
    const struct registry *registry = snapshot->op->registry;
    uint64_t generation = reference_generation();

    int64_t stamp;

    if (!stamp_rows_overall(snapshot->txn, &stamp))
        return false;
    struct roster *roster = snapshot->op->sees_private ? registry->whole_roster : registry->roster;
    pthread_mutex_lock(&roster->lock);
    *opened = roster;
    profiles_trim(&roster->profiles);
    if (roster->reference_generation != generation) {
        release_roster(roster);
        roster->is_whole = false;
        roster->reference_generation = generation;
    }
    if (!roster->is_whole || roster->stamp != stamp) {
        roster->stamp = stamp;
        roster->is_whole = catch_up(roster, snapshot);
    }
    return roster->is_whole;
}

void roster_close(struct roster **roster)
{
    if (*roster)
        pthread_mutex_unlock(&(*roster)->lock);
    *roster = NULL;
}
