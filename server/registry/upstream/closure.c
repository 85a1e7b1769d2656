#include "registry/upstream/closure.h"

#include "compat/stack.h"
#include "pkg/marker.h"
#include "registry/index/view.h"

enum { MAX_PROJECTS = 2000, MAX_PASSES = 20 };

/* All that is asked of one project. */
struct demand {
    const char *project;
    struct specifier versions;
    struct strings extras;
    struct strings texts; /* for a message */
    struct entries listed;
    struct builds chosen;
};

struct walk {
    struct snapshot snapshot;
    const struct selectors *view;
    struct map by_name;
    struct LIST_OF(struct demand *) demands;
    bool has_grown;
};

static bool add_demand(struct walk *walk, const char *project, struct demand **demand)
{
    struct arena *arena = walk->snapshot.arena;
    struct builds builds;

    if ((*demand = map_find(&walk->by_name, project)))
        return true;
    if (walk->demands.count == MAX_PROJECTS)
        return FAIL(walk->snapshot.op->err, ERROR_INVALID,
                    "these requirements lead to more than %d projects; sync them in parts",
                    MAX_PROJECTS);
    *demand = map_add(&walk->by_name, project, sizeof **demand);
    (*demand)->project = project;
    PUSH(arena, walk->demands, *demand);
    return build_rows_of_project(walk->snapshot.txn, project, NULL, &builds)
           && view_list(&walk->snapshot, arena, walk->view, builds, &(*demand)->listed);
}

/* Without a platform, whatever any of the usual systems would need. */
static bool is_needed(const struct walk *walk, const char *marker, const struct filename *name,
                      const char *extras)
{
    static const char *const usual[] = {"linux_x86_64", "linux_aarch64", "win_amd64",
                                        "macosx_11_0_arm64"};
    struct marker_world world = {stack_platform_of(walk->view), walk->view->python.version, extras};
    struct platform known = name && platform_tags_system(name->platform) != SYSTEM_ANY
                                ? platform_parse(name->platform.items[0])
                                : world.platform;

    EACH_OF(tag, usual) {
        world.platform = known.system != SYSTEM_ANY && known.arches ? known : platform_parse(*tag);
        if ((known.system == SYSTEM_ANY || known.system == world.platform.system)
            && marker_holds(marker, world))
            return true;
    }
    return false;
}

static bool require(struct walk *walk, const struct requirement *line)
{
    struct arena *arena = walk->snapshot.arena;
    struct strings extras = text_split(arena, line->extras, ",");
    struct specifier versions;
    struct demand *demand;

    if (!specifier_parse(arena, line->specifier, &versions))
        return true; /* a URL */
    if (!add_demand(walk, line->project, &demand))
        return false;
    size_t before = demand->texts.count + demand->extras.count;
    if (!strings_contain(demand->texts, line->specifier))
        demand->versions = specifier_join(arena, demand->versions, versions);
    strings_add(arena, &demand->texts, line->specifier);
    EACH_STRING(extra, extras)
        strings_add(arena, &demand->extras, extra);
    walk->has_grown |= demand->texts.count + demand->extras.count > before;
    return true;
}

/* As pip ranks versions; lower is better. */
static int rank_of(const struct demand *demand, const struct entry *entry)
{
    const struct filename *name = &entry->build->package.name;

    return 2 * !offer_recommends(entry->offer.standing)
           + (version_is_prerelease(&name->version)
              && !specifier_names_prerelease(&demand->versions));
}

/* The wheels of the best version, or else its sdist. */
static struct builds choose(struct arena *arena, const struct demand *demand)
{
    const struct entry *best = NULL;
    struct builds wheels = {0}, others = {0};

    EACH(entry, demand->listed)
        if (specifier_admits(&demand->versions, &entry->build->package.name.version)
            && (!best || rank_of(demand, entry) <= rank_of(demand, best)))
            best = entry;
    EACH(entry, demand->listed) {
        if (!best || !text_equal(entry->build->version_key, best->build->version_key))
            continue;
        struct builds *list = entry->build->package.name.kind == FILE_WHEEL ? &wheels : &others;
        PUSH(arena, *list, *entry->build);
    }
    return wheels.count ? wheels : others;
}

static bool follow(struct walk *walk, struct demand *demand)
{
    struct arena *arena = walk->snapshot.arena;
    const char *extras = strings_join(arena, demand->extras, ",");
    struct requirement line;

    demand->chosen = choose(arena, demand);
    EACH(build, demand->chosen)
        EACH_STRING(text, build->package.requires_dist)
            if (requirement_parse(arena, text, &line)
                && is_needed(walk, line.marker, &build->package.name, extras)
                && !require(walk, &line))
                return false;
    return true;
}

static void conclude(const struct walk *walk, struct closure *closure)
{
    struct arena *arena = walk->snapshot.arena;

    EACH(each, walk->demands) {
        const struct demand *demand = *each;
        PUSH(arena, closure->projects, demand->project);
        EACH(build, demand->chosen)
            PUSH(arena, closure->builds, *build);
        if (!demand->chosen.count)
            PUSH(arena, closure->problems,
                 text_format(
                     arena, "the view has no %s %s", demand->project,
                     strings_join(arena,
                                  text_split(arena, strings_join(arena, demand->texts, " "), " "),
                                  " and ")));
    }
}

bool closure_find(struct op *op, const struct selectors *view, struct wishes wishes,
                  const json_t *pins, struct closure *closure)
{
    AUTO_TXN struct txn txn = {0};
    struct walk walk = {.view = view, .by_name.arena = op->arena};

    *closure = (struct closure){0};
    if (!snapshot_begin(&walk.snapshot, op, &txn, TXN_READ))
        return false;
    EACH_JSON(pin, pins) {
        const json_t *build = json_object_get(pin, "build");
        if (!require(&walk, &(struct requirement){
                                json_text_at(build, "project"),
                                text_format(op->arena, "==%s", json_text_at(build, "version")),
                                .extras = ""}))
            return false;
    }
    EACH(wish, wishes)
        if (!wish->is_url && is_needed(&walk, wish->requirement.marker, NULL, "")
            && !require(&walk, &wish->requirement))
            return false;
    for (int pass = 0; walk.has_grown && pass < MAX_PASSES; pass++) {
        walk.has_grown = false;
        for (size_t i = 0; i < walk.demands.count; i++)
            if (!follow(&walk, walk.demands.items[i]))
                return false;
    }
    conclude(&walk, closure);
    return true;
}
