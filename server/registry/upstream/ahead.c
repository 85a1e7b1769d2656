/* A listener follows each run of a client, known by its address and User-Agent. Whenever it hears
 * of a request or a fetch, it walks the dependencies in pip's own order, and starts the jobs for
 * the first things that pip has not asked for.
 *
 * Pages and metadata are guesses, since pip may have the package installed, or pinned. So they are
 * fetched on credit: those that pip has not come for are at most a fifth of its requests so far. A
 * run that the cache has served alone so far gets none.
 *
 * Wheels wait until pip asks for one, since a dry run looks the same until then. They are then the
 * ones whose metadata it took, as far as no choice between versions leaves a doubt. uv asks
 * for its own all at once. */
#include "registry/upstream/ahead.h"

#include "base/digest.h"
#include "pkg/name.h"
#include "registry/core/judge_context.h"
#include "registry/files/download.h"
#include "registry/upstream/cache.h"
#include "registry/upstream/guess.h"
#include "registry/upstream/lookup.h"

enum {
    REQUESTS_FOR_A_GUESS = 5,
    MOST_RELEASES_BACK = 6,
    LEAST_TRUST = -1,
    MAX_STEPS = 1000,
    MAX_TEXT = 1000,
    MAX_MEMORY = MIB,
    UNTOLD_SIZE = 64 * MIB,
    QUIET_MILLISECONDS = 5000, /* end a run */
    REST_SECONDS = 5,          /* of a listener that has found no upstream */
};

/* What one job fetches. */
struct item {
    bool is_asked;
    bool is_handled; /* it was started, or needs no job */
    uint64_t *debt;  /* what `cost` was added to, until it is asked for; or NULL */
    uint64_t cost;
    struct arena hold;
    struct fetch_job *job;
};

struct wheel {
    const char *key, *upstream;
    struct version version;
    uint64_t size;
    struct item metadata, directory, file;
};

struct package_state {
    const char *name;
    struct item page;
    bool is_required; /* by any metadata that was read */
    int tries;        /* of versions, by the client */
    struct wheel *tried, *guessed;
};

struct run {
    struct arena arena;
    struct guesser guesser;
    struct map packages, wheels, choices, dependencies;
    struct LIST_OF(struct package_state *) roots;
    struct LIST_OF(struct item *) held;
    struct package_state *latest;
    uint64_t requests, guesses_owed, bytes_owed;
    int trust; /* first tries that were guessed right, less the others */
    bool is_pip, has_waited, is_downloading;
};

/* A project with some extras, in one walk. */
struct step {
    struct package_state *package;
    const char *extras, *specifier;
    struct wheel *wheel; /* NULL if it is not known */
    size_t requested_order;
    bool is_done;
};

struct walk {
    struct run *run;
    struct arena *arena;
    struct LIST_OF(struct step *) steps;
    struct map by_name;
    int64_t credit;
};

static struct package_state *package_named(struct run *run, const char *name)
{
    struct package_state *package = map_at(&run->packages, name, sizeof *package);

    if (!package->name)
        package->name = text_copy(&run->arena, name);
    return package;
}

static struct wheel *wheel_at(struct run *run, const char *key)
{
    struct wheel *wheel = map_find(&run->wheels, key);
    const struct build *build = wheel ? NULL : guess_find(&run->guesser, key);

    if (!build)
        return wheel;
    wheel = map_add(&run->wheels, key, sizeof *wheel);
    *wheel = (struct wheel){text_copy(&run->arena, key), text_copy(&run->arena, build->upstream),
                            .size = build->size ? build->size : UNTOLD_SIZE};
    (void)!version_parse(&run->arena, version_text(&run->arena, &build->package.name.version),
                         &wheel->version);
    return wheel;
}

/* NULL if there is none, or the page has yet to come. */
static struct wheel *choose(struct walk *walk, const char *project, const char *specifier)
{
    struct run *run = walk->run;
    const char *question = text_format(walk->arena, "%s %s", project, specifier), *key;
    struct wheel **choice = map_find(&run->choices, question);

    if (!choice && guess_wheel(&run->guesser, project, specifier, &key)) {
        choice = map_add(&run->choices, question, sizeof(struct wheel *));
        *choice = key ? wheel_at(run, key) : NULL;
    }
    return choice ? *choice : NULL;
}

/* None while its metadata has yet to come. */
static struct dependencies dependencies_of(struct walk *walk, const struct step *step)
{
    struct run *run = walk->run;
    const char *question = text_format(walk->arena, "%s %s", step->wheel->key, step->extras);
    struct dependencies *kept = map_find(&run->dependencies, question);
    const struct build *build = kept ? NULL : guess_find(&run->guesser, step->wheel->key);

    if (build && guess_has_metadata(build)) {
        struct dependencies all = stack_dependencies(walk->arena, &build->package, step->extras,
                                                     &run->guesser.machine, false);
        kept = map_add(&run->dependencies, question, sizeof *kept);
        EACH(one, all) {
            struct package_state *package = package_named(run, one->project);
            package->is_required = true;
            PUSH(&run->arena, *kept,
                 {package->name, text_copy(&run->arena, one->extras),
                  .specifier = text_copy(&run->arena, one->specifier)});
        }
    }
    return kept ? *kept : (struct dependencies){0};
}

static bool is_open(const struct item *item)
{
    return !item->is_asked && !item->is_handled;
}

static bool is_running(const struct item *item)
{
    return item->job && !fetch_job_follow(item->job, 0, 0).is_done;
}

/* Without room, it stays open. */
static void start(struct run *run, struct item *item, struct fetch_job_order order, uint64_t *debt,
                  uint64_t cost)
{
    struct op op = run->guesser.op;

    op.arena = &item->hold;
    item->job = fetch_job_start_ahead(&op, order);
    item->is_handled = item->job;
    if (!item->job)
        return;
    item->debt = debt;
    item->cost = cost;
    *debt += cost;
    PUSH(&run->arena, run->held, item);
}

static void fetch_page(struct walk *walk, struct package_state *package, const char *upstream)
{
    struct run *run = walk->run;
    struct fetch_job_order order;

    if (!is_open(&package->page) || walk->credit <= 0)
        return;
    package->page.is_handled = true;
    if (guess_page_order(&run->guesser, upstream, package->name, &order)) {
        start(run, &package->page, order, &run->guesses_owed, 1);
        walk->credit--;
    }
}

static void fetch_step(struct walk *walk, const char *key, enum reading step, struct item *item)
{
    struct run *run = walk->run;
    struct fetch_job_order order;
    int cost = step == READ_PART ? 2 : 1; /* ranges mostly take two requests */

    if (!is_open(item) || walk->credit < cost)
        return;
    item->is_handled = true;
    if (guess_file_order(&run->guesser, key, step, &order)) {
        start(run, item, order, &run->guesses_owed, cost);
        walk->credit -= cost;
    }
}

/* With the zip's directory, if the view will read that before it answers. */
static void fetch_metadata(struct walk *walk, struct wheel *wheel)
{
    fetch_step(walk, wheel->key, READ_METADATA, &wheel->metadata);
    if (wheel->metadata.is_handled && !is_running(&wheel->metadata))
        fetch_step(walk, wheel->key, READ_PART, &wheel->directory);
}

/* So few bytes that the cache does not drop them for the next. False if it must wait. */
static bool fetch_wheel(struct run *run, struct wheel *wheel)
{
    struct fetch_job_order order;

    if (!is_open(&wheel->file) || !run->has_waited || !run->is_pip)
        return true;
    if (run->bytes_owed + wheel->size > cache_capacity(run->guesser.op.registry) / 4)
        return false;
    wheel->file.is_handled = true;
    if (guess_file_order(&run->guesser, wheel->key, READ_WHOLE, &order))
        start(run, &wheel->file, order, &run->bytes_owed, wheel->size);
    return wheel->file.is_handled;
}

static bool admits(struct arena *arena, const char *specifier, const struct wheel *wheel)
{
    struct specifier versions;

    return wheel && specifier_parse(arena, specifier, &versions)
           && specifier_admits(&versions, &wheel->version);
}

static void guess_version(struct walk *walk, struct step *step)
{
    struct package_state *package = step->package;

    step->wheel = package->tried;
    if (admits(walk->arena, step->specifier, step->wheel) || walk->run->trust < LEAST_TRUST)
        return;
    step->wheel = NULL;
    if (is_running(&package->page))
        walk->credit--; /* kept for its metadata */
    else if (walk->credit > 0)
        step->wheel = choose(walk, package->name, step->specifier);
    if (step->wheel && !package->tried)
        package->guessed = step->wheel;
    if (step->wheel)
        fetch_metadata(walk, step->wheel);
}

/* A name goes only to the upstream whose own metadata has it, and so tells that nothing new. */
static void visit(struct walk *walk, const struct dependency *needed, const char *upstream,
                  size_t requested_order)
{
    struct package_state *package = package_named(walk->run, needed->project);
    const char *name = text_format(walk->arena, "%s[%s]", package->name, needed->extras);
    struct step *step = map_find(&walk->by_name, name);

    if (step && (step->is_done || !*needed->specifier || strlen(step->specifier) > MAX_TEXT))
        return;
    if (!step) {
        if (walk->steps.count == MAX_STEPS)
            return;
        step = map_add(&walk->by_name, name, sizeof *step);
        *step = (struct step){package, needed->extras, "", .requested_order = requested_order};
        PUSH(walk->arena, walk->steps, step);
    }
    step->specifier = text_format(walk->arena, "%s%s%s", step->specifier,
                                  *step->specifier ? "," : "", needed->specifier);
    if (walk->run->is_downloading) {
        bool is_sure = package->tried && (package->tries == 1 || package->tried->file.is_asked);
        step->wheel = is_sure ? package->tried : NULL;
        return;
    }
    if (upstream)
        fetch_page(walk, package, upstream);
    if (!admits(walk->arena, needed->specifier, step->wheel))
        guess_version(walk, step);
}

/* 0 for a pin, 1 for an upper bound, 2 for neither. */
static int freedom_of(const struct step *step)
{
    const char *text = step->specifier;

    if (strstr(text, "==") && !strchr(text, '*'))
        return 0;
    return strpbrk(text, "<~") || strstr(text, "==") ? 1 : 2;
}

/* pip's get_preference. Where that changes, guesses only come at worse times. */
static bool comes_before(const struct step *one, const struct step *other)
{
    if (freedom_of(one) != freedom_of(other))
        return freedom_of(one) < freedom_of(other);
    if (one->requested_order != other->requested_order)
        return one->requested_order < other->requested_order;
    if (!*one->specifier != !*other->specifier)
        return *one->specifier;
    return strcmp(one->package->name, other->package->name) < 0;
}

static struct step *take_next(const struct walk *walk)
{
    struct step *next = NULL;

    EACH(each, walk->steps)
        if (!(*each)->is_done && (*each)->wheel && (!next || comes_before(*each, next)))
            next = *each;
    if (next)
        next->is_done = true;
    return next;
}

/* The further pip has gone back, the further it is likely to. */
static void go_back(struct walk *walk, const struct package_state *package)
{
    struct wheel *wheel = package->tried;

    for (int back = 0; wheel && back < (package->tries - 1) / 2 && back < MOST_RELEASES_BACK;
         back++) {
        struct version version = version_public(&wheel->version);
        wheel = choose(walk, package->name,
                       text_format(walk->arena, "<%s", version_text(walk->arena, &version)));
        if (wheel)
            fetch_metadata(walk, wheel);
    }
}

static void walk_dependencies(struct run *run)
{
    AUTO_ARENA struct arena scratch = {0};
    struct walk walk = {run, &scratch, .by_name.arena = &scratch};

    if (!run->roots.count || !selectors_get(&run->guesser.machine, "platform"))
        return;
    if (run->has_waited)
        walk.credit = (int64_t)(run->requests / REQUESTS_FOR_A_GUESS) - (int64_t)run->guesses_owed;
    if (run->latest && !run->is_downloading)
        go_back(&walk, run->latest);
    for (size_t i = 0; i < run->roots.count; i++)
        visit(&walk, &(struct dependency){run->roots.items[i]->name, "", .specifier = ""}, NULL, i);
    for (struct step *step; arena_size(&run->arena) < MAX_MEMORY && (step = take_next(&walk));) {
        if (run->is_downloading && !fetch_wheel(run, step->wheel))
            return;

        struct dependencies all = dependencies_of(&walk, step);
        EACH(needed, all)
            visit(&walk, needed, step->wheel->upstream, SIZE_MAX);
    }
}

/* A job is given up unless it is held, and a page loses its reservation. But a whole file would
 * keep its descriptor. */
static void let_go(struct run *run)
{
    size_t kept = 0;

    EACH(each, run->held) {
        struct item *item = *each;
        if (item->job->order.kind == JOB_PAGE || is_running(item)) {
            run->held.items[kept++] = item;
            continue;
        }
        item->job = NULL;
        arena_release(&item->hold);
    }
    run->held.count = kept;
}

static void end_run(struct run *run)
{
    EACH(item, run->held)
        arena_release(&(*item)->hold);
    arena_release(&run->arena);
}

static void begin_run(struct run *run, const struct fetch_job *job, struct strings view)
{
    struct arena *arena = &run->arena;
    struct guesser *guesser = &run->guesser;
    struct op op = guesser->op;
    const char *agent = strchr(job->order.key, ' ') + 1;
    struct strings own = {0};

    end_run(run);
    *run = (struct run){.guesser.op = op,
                        .packages.arena = arena,
                        .wheels.arena = arena,
                        .choices.arena = arena,
                        .dependencies.arena = arena};
    guesser->machine = guess_machine(arena, agent);
    run->is_pip = text_starts(agent, "pip/");
    if (guess_is_for_lock(agent))
        run->trust = LEAST_TRUST - 1;
    EACH_STRING(segment, view)
        PUSH(arena, own, text_copy(arena, segment));
    guesser->op.stage = NULL;
    if (selectors_add_path(arena, &guesser->view, own, op.err))
        judge_context_take_stage(&guesser->op, &guesser->view);
}

static void note_asked(struct item *item)
{
    item->is_asked = true;
    if (item->debt)
        *item->debt -= item->cost;
    item->debt = NULL;
}

/* pip asks for each page once, and for none after it has begun to download. */
static void hear_page(struct run *run, const struct fetch_job *job, struct strings view,
                      const char *name)
{
    if (!run->roots.count || run->is_downloading || text_equal(run->roots.items[0]->name, name))
        begin_run(run, job, view);

    struct package_state *package = package_named(run, name);
    bool is_new = !package->page.is_asked;
    note_asked(&package->page);
    /* The metadata that requires it may have come since the last walk. */
    if (is_new && !package->is_required && run->is_pip)
        walk_dependencies(run);
    if (is_new && !package->is_required)
        PUSH(&run->arena, run->roots, package);
}

static void hear_wheel(struct run *run, const char *project, const char *key, bool is_metadata)
{
    struct package_state *package = package_named(run, project);
    struct wheel *wheel = digest_is_sha256(key) ? wheel_at(run, key) : NULL;

    if (!wheel)
        return;
    if (!package->tries && package->guessed)
        run->trust += wheel == package->guessed && is_metadata ? 1 : -1;
    package->tries += !wheel->metadata.is_asked && !wheel->file.is_asked;
    package->tried = wheel;
    run->latest = package;
    run->is_downloading |= !is_metadata && wheel->metadata.is_asked;
    note_asked(is_metadata ? &wheel->metadata : &wheel->file);
    note_asked(&wheel->directory);
}

/* The path ends in simple/NAME or in files/KEY/FILENAME. */
static void hear(struct run *run, const struct fetch_job *job, const char *message)
{
    struct arena *arena = run->guesser.op.arena;
    struct strings path = text_split(arena, message, "/");
    struct filename name;

    run->has_waited |= !*message;
    if (path.count < 2)
        return;

    const char *last = path.items[path.count - 1], *before = path.items[path.count - 2],
               *project = name_normalize(arena, last);
    if (arena_size(&run->arena) >= MAX_MEMORY)
        run->roots.count = 0;
    if (text_equal(before, "simple") && project) {
        hear_page(run, job, (struct strings){path.items, path.count - 2}, project);
    } else if (run->roots.count
               && filename_parse_listed(arena, text_replace(arena, last, METADATA_SUFFIX, ""), NULL,
                                        &name)) {
        /* To build an sdist, pip runs another pip, which looks the same from here. */
        if (name.kind != FILE_WHEEL)
            run->roots.count = 0;
        else
            hear_wheel(run, name.project, before, text_ends(last, METADATA_SUFFIX));
    }
    run->requests++;
}

static bool follow(struct fetch_job *job)
{
    AUTO_ARENA struct arena scratch = {0};
    ON_EXIT(end_run)
    struct run run = {
        .guesser.op = {job->op.registry, &scratch, ERROR_IGNORED, .origin = job->origin}};
    struct strings messages;
    bool has_upstreams;

    if (!lookup_has_upstreams(&run.guesser.op, &has_upstreams) || !has_upstreams) {
        job->remember_seconds = REST_SECONDS;
        return true;
    }
    for (; fetch_job_listen(job, &scratch, &messages); arena_release(&scratch)) {
        fetch_job_take_turn(job, TURN_GUESSING, &scratch);
        EACH_STRING(message, messages)
            hear(&run, job, message);
        let_go(&run);
        walk_dependencies(&run);
    }
    return true;
}

bool ahead_follows(const char *agent)
{
    return agent && (text_starts(agent, "pip/") || text_starts(agent, "uv/")) && strchr(agent, '{')
           && strlen(agent) <= MAX_TEXT;
}

void ahead_note(struct op *op, const char *agent, struct strings path)
{
    const char *message = text_format(op->arena, "/%s", strings_join(op->arena, path, "/")),
               *key = text_format(op->arena, "ahead-%u-%lld %s", op->origin,
                                  (long long)op->actor.token, agent);

    /* Only a server that may ask upstreams has a cache. */
    if (op->registry->cache && strlen(message) <= MAX_TEXT)
        fetch_job_tell(
            op, (struct fetch_job_order){JOB_LISTENER, key, follow, .linger = QUIET_MILLISECONDS},
            message);
}
