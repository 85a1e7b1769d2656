/* Reads a wheel at each depth in turn, and prints a line of JSON for each, with its verdicts for
 * the views on standard input. The last line is for the whole file, if a path is given. The demand
 * ends when a file named "stop" appears in the data folder. parts.py is its user. */
#include <stdio.h>

#include "compat/fit.h"
#include "registry/upstream/fetch_jobs.h"
#include "registry/upstream/range_reading.h"

enum { DATA = 1, UPSTREAM, URL, FILENAME, SIZE, PATH };

static bool is_wanted(void *folder)
{
    return file_size_in(folder, "stop") < 0;
}

static bool print(struct op *op, struct strings views, const struct inspection *inspection)
{
    struct arena *arena = op->arena;
    struct fetcher_figures figures = fetcher_figures(fetch_jobs_fetcher(op->registry->jobs));
    json_t *verdicts = json_make(arena, "{}"), *facts = json_make(arena, "{}");

    EACH_STRING(view, views) {
        struct selectors selectors = {0};
        if (!selectors_add_path(arena, &selectors, text_split(arena, view, "&"), op->err))
            return false;
        struct fit fit = fit_judge(arena, &selectors, &inspection->package, (struct siblings){0});
        json_put_text(verdicts, view, verdict_name(fit.verdict));
    }
    EACH(fact, inspection->package.facts)
        json_put_text(facts, fact->key, fact->value);
    puts(json_to_text(arena,
                      json_make(arena, "{sO sO ss ss sb sI sI}", "facts", facts, "verdicts",
                                verdicts, "metadata", inspection->metadata, "members",
                                inspection->members, "has_sign", inspection->has_gpu_sign,
                                "requests", (json_int_t)figures.requests, "bytes",
                                (json_int_t)figures.bytes),
                      JSON_COMPACT));
    return true;
}

static bool open_upstream(struct op *op, const char *name, struct source_fetch *source)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && upstream_client_open(op, &txn, name, &source->client);
}

static bool read_whole(struct op *op, struct strings views, const char *path)
{
    AUTO_FD int fd = -1;
    struct inspect_input input = {.filename = text_base_name(path),
                                  .scratch_folder = file_scratch_folder()};
    struct inspection inspection;

    if (!file_open(path, &fd, &input.size, op->err))
        return false;
    input.fd = fd;
    return inspect_in_child(op->arena, &input, &inspection, op->err)
           && print(op, views, &inspection);
}

static bool read_depths(struct op *op, char **arguments)
{
    struct source_fetch *source = ARENA_MAKE(op->arena, struct source_fetch,
                                             .file = {.upstream = arguments[UPSTREAM],
                                                      .project = "demo",
                                                      .sha256 = "",
                                                      .url = arguments[URL],
                                                      .filename = arguments[FILENAME],
                                                      .size = strtoull(arguments[SIZE], NULL, 10)});
    struct buffer input = {.arena = op->arena};
    struct inspection inspection;

    if (!file_read_rest(0, MIB, &input, op->err) || !open_upstream(op, arguments[UPSTREAM], source))
        return false;

    struct strings views = text_split(op->arena, buffer_text(&input), "\n");
    struct range_reading *reading =
        range_reading_begin(source, (struct range_demand){is_wanted, arguments[DATA]});
    for (enum inspect_depth depth = DEPTH_DIRECTORY; depth <= DEPTH_SYMBOLS; depth++)
        if (!range_reading_inspect(reading, depth, &inspection) || !print(op, views, &inspection))
            return false;
    return !arguments[PATH] || read_whole(op, views, arguments[PATH]);
}

int main(int count, char **arguments)
{
    struct registry registry;
    struct error err = {.message = "usage: read_part DATA UPSTREAM URL FILENAME SIZE [PATH]"};
    AUTO_ARENA struct arena arena = {0};
    struct op op = {&registry, &arena, &err, .actor.scope = SCOPE_ADMIN};

    if (count > 1 && text_equal(arguments[1], INSPECT_CHILD_COMMAND))
        return inspect_child_main(count - 2, arguments + 2);
    if (count >= PATH && registry_open(&arena, arguments[DATA], false, &registry, &err)) {
        registry.jobs = fetch_jobs_new(&arena);
        registry.max_file = 4 * GIB;
        if (read_depths(&op, arguments))
            return EXIT_SUCCESS;
    }
    const char *outcome = "broken";
    if (err.kind == ERROR_RANGE)
        outcome = "whole";
    else if (err.kind == ERROR_UNAVAILABLE)
        outcome = "unavailable";
    fprintf(stderr, "%s: %s\n", outcome, err.message);
    return EXIT_FAILURE;
}
