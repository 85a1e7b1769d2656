#include "registry/finder/stack_shelves.h"

#include <stdlib.h>

#include "registry/core/owner.h"
#include "registry/finder/ranking.h"

enum { MAX_BUILDS = 8000 };

struct stack_shelves stack_shelves_for(struct snapshot *snapshot, const struct selectors *machine)
{
    return (struct stack_shelves){snapshot, machine, .by_name.arena = snapshot->op->arena};
}

void stack_shelves_uncut(struct stack_shelves *shelves)
{
    bool follows_all = shelves->follows_all;

    *shelves = stack_shelves_for(shelves->snapshot, shelves->machine);
    shelves->follows_all = follows_all;
}

static int newest_first(const void *left, const void *right)
{
    const struct stack_option *one = left, *other = right;
    int order = strcmp(other->release, one->release);

    return order ? order : COMPARE(one->place, other->place);
}

static void add_option(struct stack_shelves *shelves, const struct build *build,
                       struct stack_shelf *shelf)
{
    struct arena *arena = shelves->snapshot->op->arena;
    const struct package *package = &build->package;
    const char *label = facts_get(package->facts, TORCH_LABEL);
    struct version release = version_public(&package->name.version);
    struct stack_option option = {build, version_key(arena, &release), shelf->count,
                                  shelves->machine->names_gpu
                                      && facts_say(package->facts, "accelerator", "none"),
                                  .is_extension = torch_is_extension(package)};

    if (!label || !option.is_extension || !torch_parse(arena, label, &option.label))
        option.label = (struct torch){0};
    PUSH(arena, *shelf, option);
}

static void weigh_unread(const struct stack_shelves *shelves, struct stack_shelf *shelf)
{
    const char *newest_read = "";
    bool uses_gpu = false;

    EACH(option, *shelf) {
        uses_gpu |= facts_accelerators(option->build->package.facts) && !option->leaves_gpu_idle;
        if (build_is_inspected(option->build) && strcmp(option->release, newest_read) > 0)
            newest_read = option->release;
    }
    EACH(option, *shelf) {
        const struct package *package = &option->build->package;
        if (build_is_inspected(option->build))
            continue;
        /* The table knows the official torches, and another is a large download for a guess. */
        option->deserves_a_look = strcmp(option->release, newest_read) > 0
                                  && !text_equal(package->name.project, TORCH_PROJECT);
        option->leaves_gpu_idle |= shelves->machine->names_gpu && !uses_gpu;
    }
}

static bool fill(struct stack_shelves *shelves, const char *project, bool is_asked,
                 struct stack_shelf *shelf)
{
    struct snapshot *snapshot = shelves->snapshot;
    size_t room = MAX_BUILDS - shelves->builds + 1;
    struct ranking_query query = {shelves->machine,
                                  project,
                                  NULL,
                                  shelves->depth && shelves->depth < room ? shelves->depth : room,
                                  !is_asked,
                                  true};
    struct ranking ranking;
    struct project row;
    bool is_cached;

    if (!ranking_find(snapshot, &query, &ranking)
        || !project_rows_find(snapshot->txn, project, &row)
        || !owner_is_asked(snapshot->txn, project, &is_cached))
        return false;
    shelves->is_cut |= shelves->depth && ranking.fitting.count == shelves->depth;
    shelves->builds += ranking.fitting.count;
    if (shelves->builds > MAX_BUILDS)
        return FAIL_SAYING(snapshot->op->err, ERROR_INVALID, "refusal.wide-stack");
    EACH(build, ranking.fitting)
        add_option(shelves, build, shelf);
    if (shelf->items)
        qsort(shelf->items, shelf->count, sizeof *shelf->items, newest_first);
    weigh_unread(shelves, shelf);
    shelf->is_hosted =
        shelf->count || !row.fallback || !is_cached || !offer_serves(offer_of_project(&row));
    return true;
}

bool stack_shelves_get(struct stack_shelves *shelves, const char *project, bool is_asked,
                       struct stack_shelf **shelf)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *key =
        text_format(&scratch, "%d%d%s", is_asked, is_asked || shelves->follows_all, project);
    struct presence presence;

    if ((*shelf = map_find(&shelves->by_name, key)))
        return true;
    *shelf = map_add(&shelves->by_name, key, sizeof **shelf);
    return ranking_presence(shelves->snapshot, project, is_asked, &presence)
           && (!(is_asked || shelves->follows_all ? presence.has_wheels : presence.has_gpu_builds)
               || fill(shelves, project, is_asked, *shelf));
}
