#include "registry/upstream/solve_loop.h"

#include "base/date.h"
#include "compat/project_notes.h"
#include "pkg/name.h"
#include "registry/demand/wanted.h"
#include "registry/search/ranking.h"
#include "registry/solve/match.h"
#include "registry/solve/stack_answer.h"
#include "registry/upstream/transfer.h"

/* The installer waits for two minutes. A sync has an hour for each round. */
enum { MAX_ROUNDS = 24, MAX_MILLISECONDS = 90000, MAX_NAMES = 1000 };
enum { MAX_SYNC_ROUNDS = 1000, SYNC_MILLISECONDS = 3600000, MAX_SYNC_NAMES = 20000 };
enum { FIRST_BATCH = 12, MAX_BATCH = 48 };

/* Wheels of one project that a machine would take along with `like`. */
struct kin {
    const char *project;
    struct specifier versions;
    const struct filename *like;
    const char *below; /* a version's key; or NULL */
};

/* What one solution makes worth fetching. */
struct prefetch {
    struct solve_loop *loop;
    struct op *op; /* with the solution's arena */
    int64_t deadline;
    struct strings names;
    struct LIST_OF(struct kin) required;
    struct fetch_job_orders orders;
    bool is_news;
};

static bool is_new(struct map *seen, const char *key)
{
    bool is_absent = !map_find(seen, key);

    map_at(seen, key, 0);
    return is_absent;
}

static bool add_name(struct prefetch *prefetch, const char *name)
{
    struct solve_loop *loop = prefetch->loop;

    if (loop->names == (loop->sync_files ? MAX_SYNC_NAMES : MAX_NAMES)
        || !is_new(&loop->looked_up, name))
        return false;
    loop->names++;
    PUSH(prefetch->op->arena, prefetch->names, name);
    return prefetch->is_news = true;
}

/* The loop's own op holds the projects' lists of files in the cache. */
static bool look_up(struct prefetch *prefetch)
{
    struct solve_loop *loop = prefetch->loop;

    return !prefetch->names.count
           || lookup_projects(loop->op, prefetch->names,
                              loop->sync_files ? LOOKUP_SYNC : LOOKUP_USUAL);
}

static bool order_metadata(struct prefetch *prefetch, struct txn *txn, const struct build *build)
{
    struct upstream_file file;
    const char *metadata;

    if (build_is_inspected(build) || !build->metadata_sha256 || prefetch->op->registry->is_replica)
        return true;
    if (!upstream_file_rows_get(txn, build->id, &file)
        || !upstream_file_rows_metadata(txn, file.id, &metadata))
        return false;
    struct fetch_job_order order = transfer_order_metadata(txn->arena, &file);
    if (!metadata && is_new(&prefetch->loop->seen, order.key))
        PUSH(txn->arena, prefetch->orders, order);
    return true;
}

static bool is_kin(void *context, UNUSED struct arena *scratch, const struct build *build,
                   bool *keep)
{
    const struct kin *kin = context;
    const struct filename *name = &build->package.name, *like = kin->like;

    *keep = name->kind == FILE_WHEEL && !build->yanked
            && (!kin->below || strcmp(build->version_key, kin->below) < 0)
            && specifier_admits(&kin->versions, &name->version)
            && platform_tags_overlap(name->platform, like->platform)
            && python_tags_overlap(name->python, name->abi, like->python, like->abi);
    return true;
}

/* A stack has no interest in what a pure wheel requires, unless it is a member. */
static bool order_kin(struct prefetch *prefetch, struct txn *txn, struct kin kin, size_t most)
{
    struct builds found;

    if (!build_rows_scan(txn, &(struct build_scan){kin.project, NULL, most, is_kin, &kin}, &found))
        return false;
    EACH(build, found)
        if ((prefetch->loop->sync_files
             || platform_tags_system(build->package.name.platform) != SYSTEM_ANY)
            && !order_metadata(prefetch, txn, build))
            return false;
    return true;
}

/* A second unread choice from one project means that more may follow, so those come in batches. */
static bool order_unread(struct prefetch *prefetch, struct txn *txn, const struct build *build)
{
    const struct filename *name = &build->package.name;
    size_t before = prefetch->orders.count;

    /* Another request may have had it read since it was chosen. */
    prefetch->is_news |= is_new(&prefetch->loop->seen, build->key);
    if (!order_metadata(prefetch, txn, build))
        return false;
    if (prefetch->orders.count == before)
        return true;

    size_t *next = map_at(&prefetch->loop->batches, name->project, sizeof *next), batch = *next;
    if (*next < MAX_BATCH)
        *next += FIRST_BATCH;
    return !batch
           || order_kin(prefetch, txn,
                        (struct kin){name->project, .like = name, build->version_key}, batch);
}

/* Only its metadata shows whether a required project is one for a stack to choose for. */
static bool order_all_metadata(struct prefetch *prefetch, const struct solution *solution)
{
    AUTO_TXN struct txn txn = {0};

    if (!op_begin(prefetch->op, &txn, TXN_READ))
        return false;
    EACH(member, solution->members)
        if (!build_is_inspected(member->build) && !order_unread(prefetch, &txn, member->build))
            return false;
    EACH(kin, prefetch->required)
        if (!prefetch->loop->sync_files && !order_kin(prefetch, &txn, *kin, 1))
            return false;
    return true;
}

/* Waits for the members that have arrived and are being inspected. Under `fetches`, it sends for
 * the others too, unless a table knows them, and fails if one cannot be had. */
static bool await_wheels(struct prefetch *prefetch, const struct solution *solution, bool fetches)
{
    struct op *op = prefetch->op;
    struct fetch_job_list jobs = {0};

    EACH(member, solution->members) {
        const struct build *build = member->build;
        if (build_is_inspected(build))
            continue;

        struct upstream_file file = {build->id, build->upstream,
                                     .project = build->package.name.project};
        struct fetch_job_order order = transfer_order(op->arena, &file, false);
        struct fetch_job *job = fetch_job_find(op, order.key);
        bool is_due = fetches && !project_notes_of(&build->package.name).supports_torch;
        if (!is_due && !(job && fetch_job_follow(job, 0, 0).is_whole))
            continue;
        if (!fetch_job_check_writer(prefetch->loop->op))
            return false;
        if (!is_new(&prefetch->loop->seen, order.key))
            continue;
        if (!job && !fetch_job_join(op, order, prefetch->deadline, &job))
            return false;
        PUSH(op->arena, jobs, job);
    }
    EACH(job, jobs)
        if (!fetch_job_await(op, *job, prefetch->deadline) && fetches
            && date_milliseconds() < prefetch->deadline)
            return false;
    prefetch->is_news |= jobs.count > 0;
    return true;
}

/* Pages and metadata come first, since they may spare a large download. */
static bool learn(struct prefetch *prefetch, const struct stack_request *request,
                  const struct solution *solution)
{
    struct solve_loop *loop = prefetch->loop;

    EACH(member, solution->members) {
        if (torch_is_extension(&member->build->package))
            add_name(prefetch, TORCH_PROJECT);
        EACH(dependency, member->dependencies)
            if (add_name(prefetch, dependency->project))
                PUSH(prefetch->op->arena, prefetch->required,
                     {dependency->project, dependency->versions,
                      .like = &member->build->package.name});
    }
    if (!look_up(prefetch) || !order_all_metadata(prefetch, solution)) {
        if (loop->sync_files)
            return false;
        /* A stack leaves to pip what it could not learn. */
        loop->op->needs_writer = false;
    }
    /* What cannot be learnt stays unknown, and the answer says so. */
    prefetch->is_news |=
        fetch_job_run_all(*prefetch->op, prefetch->orders, prefetch->deadline).count > 0;
    if (loop->sync_files)
        return prefetch->is_news
               || loop->sync_files(loop->context, prefetch->op, solution, &prefetch->is_news);
    return await_wheels(prefetch, solution, request->inspects && !prefetch->is_news);
}

static void release_arena(void *arena)
{
    arena_release(arena);
}

struct solve_loop solve_loop_for(struct op *op, solve_function *solve)
{
    struct map empty = {.arena = op->arena};
    struct solve_loop loop = {op,
                              solve,
                              .looked_up = empty,
                              .seen = empty,
                              .batches = empty,
                              .arena = ARENA_NEW(op->arena, struct arena)};

    arena_defer(op->arena, release_arena, loop.arena);
    return loop;
}

bool solve_loop_run(struct solve_loop *loop, const struct stack_request *request,
                    struct solution *solution)
{
    struct prefetch prefetch = {loop, loop->op, .deadline = date_milliseconds() + MAX_MILLISECONDS};
    bool has_upstreams;

    if (!lookup_has_upstreams(loop->op, &has_upstreams))
        return false;
    if (!has_upstreams)
        return loop->solve(loop->op, request, solution);
    EACH(line, request->lines)
        if (!line->is_url)
            add_name(&prefetch, line->requirement.project);
    if (!look_up(&prefetch))
        return false;
    /* An answer that may rest on what could not be fetched must not be kept. */
    loop->op->fresh_until = 1;
    for (int round = 1;; round++) {
        struct op op = *loop->op;
        arena_release(op.arena = loop->arena);
        if (!loop->solve(&op, request, solution))
            return false;
        if (loop->sync_files)
            prefetch.deadline = date_milliseconds() + SYNC_MILLISECONDS;
        loop->is_pending = round == (loop->sync_files ? MAX_SYNC_ROUNDS : MAX_ROUNDS)
                           || date_milliseconds() >= prefetch.deadline;
        if (loop->is_pending)
            return true;
        prefetch = (struct prefetch){loop, &op, .deadline = prefetch.deadline};
        if (!learn(&prefetch, request, solution))
            return false;
        *op.err = (struct error){0};
        if (!prefetch.is_news)
            return true;
    }
}

bool solve_loop_stack(struct op *op, const char *text, struct pairs parameters, json_t **answer)
{
    struct solve_loop loop = solve_loop_for(op, stack_answer);
    struct stack_request request;
    struct solution solution;

    if (!stack_request_read(op, text, parameters, &request)
        || !solve_loop_run(&loop, &request, &solution))
        return false;
    *answer = op_answer(op, solution.answer);
    json_put_bool(*answer, "pending", loop.is_pending);
    wanted_note_stack(op, &request.machine.selectors, solution.torch,
                      solution.conflict.requirements);
    return true;
}

/* A match is as a stack of its best build alone. */
static bool find_best(struct op *op, const struct stack_request *request, struct solution *solution)
{
    AUTO_TXN struct txn txn = {0};
    const struct requirement *asked = &request->lines.items->requirement;
    struct ranking_query query = {&request->machine.selectors, asked->project, asked->specifier, 1,
                                  .only_fitting = true};
    struct judge_context ctx;
    struct ranking ranking;

    *solution = (struct solution){0};
    if (!judge_context_begin(&ctx, op, &txn, TXN_READ) || !ranking_find(&ctx, &query, &ranking))
        return op->err->kind == ERROR_INVALID
               || op->err->kind == ERROR_NOT_FOUND; /* the match says so */
    EACH(build, ranking.fitting)
        PUSH(op->arena, solution->members, {.build = build});
    return true;
}

bool solve_loop_match(struct op *op, const char *text, struct pairs parameters, json_t **answer)
{
    const char *given = pairs_get(parameters, "project");
    struct request_line line = {.requirement = {given ? name_normalize(op->arena, given) : NULL,
                                                .specifier = pairs_get(parameters, "versions")}};
    struct stack_request request = {.lines = {&line, .count = 1}};
    struct solve_loop loop = solve_loop_for(op, find_best);
    struct unserved unserved;
    struct solution solution;
    bool has_upstreams = false;

    if (line.requirement.project && !lookup_has_upstreams(op, &has_upstreams))
        return false;
    if (has_upstreams
        && !(machine_text_read(op->arena, text, &request.machine, op->err)
             && judge_context_take_stage(op, &request.machine.selectors)
             && solve_loop_run(&loop, &request, &solution)))
        return false;
    if (!match_text(op, text, parameters, answer, &unserved))
        return false;
    if (unserved.project)
        wanted_note(op, unserved.project, unserved.versions, &unserved.machine);
    return true;
}
