#include "registry/demand/wanted.h"

#include "pkg/metadata.h"
#include "pkg/name.h"
#include "registry/core/access.h"
#include "registry/core/usage.h"
#include "registry/demand/build_advice.h"
#include "registry/search/ranking.h"

enum { MAX_VALUE = 60, MAX_LISTED = 500 };

#define RECORDED                                                                                   \
    "torch rocm cuda toolkit cudnn driver_cuda python abi platform arch glibc macos simd"

/* Labels, a stage, a driver's patch and a private torch's local version could tell who asked. */
static const char *recorded_value(struct arena *arena, const struct selectors *machine,
                                  struct pair selector)
{
    const struct torch *torch = &machine->torch;

    if (text_equal(selector.key, "driver"))
        return dotted_text(arena, dotted_cut(dotted_parse(selector.value), 1));
    if (text_equal(selector.key, "torch") && (torch->is_custom || torch->is_prerelease))
        return text_format(arena, "%s%s%s", dotted_text(arena, torch->release),
                           torch->channel.accelerator ? "+" : "",
                           torch->channel.accelerator ? channel_text(arena, torch->channel) : "");
    return text_is_one_of(selector.key, RECORDED) ? selector.value : NULL;
}

static const char *machine_text(struct arena *arena, const char *project,
                                const struct selectors *machine)
{
    struct pairs kept = {0};
    struct strings words = {0};

    pairs_add(arena, &kept, "cc",
              strings_join(arena, targets_of_kind(arena, machine->capabilities, false), ","));
    pairs_add(arena, &kept, "gfx", strings_join(arena, machine->gfx, ","));
    pairs_add(arena, &kept, "gpu", machine->lacks_gpu ? "none" : NULL);
    if (selectors_have_gpus(machine, ACCELERATOR_XPU))
        pairs_add(arena, &kept, "gpu", selectors_get(machine, "gpu"));
    EACH(selector, machine->given)
        if (!text_equal(selector->key, "torch") || !text_equal(project, TORCH_PROJECT))
            pairs_add(arena, &kept, selector->key, recorded_value(arena, machine, *selector));
    EACH(selector, kept)
        if (selector->value && *selector->value && strlen(selector->value) <= MAX_VALUE)
            PUSH_FORMAT(arena, words, "%s=%s", selector->key, selector->value);
    strings_sort(words);
    return strings_join(arena, words, "/");
}

static bool is_known(struct op op, const char *name)
{
    AUTO_TXN struct txn txn = {0};
    struct project project;

    op.err = ERROR_IGNORED;
    return op_begin(&op, &txn, TXN_READ) && project_rows_find(&txn, name, &project) && project.name
           && offer_serves(offer_of_project(&project));
}

void wanted_note(struct op *op, const char *project, const char *versions,
                 const struct selectors *machine)
{
    const char *name = name_normalize(op->arena, project);
    const char *specifier =
        strings_join(op->arena, text_split(op->arena, versions ? versions : "", WHITE_SPACE), "");

    if (!op->registry->usage || !name || selectors_get(machine, "stage") || !is_known(*op, name))
        return;

    const char *selectors = machine_text(op->arena, name, machine);
    if (strlen(specifier) > MAX_VALUE || (!*selectors && !*specifier))
        return;
    usage_note(op->registry, USAGE_UNMET,
               text_format(op->arena, "%s %s %s", name, specifier, selectors));
    op->fresh_until = 1;
}

void wanted_note_stack(struct op *op, const struct selectors *machine, const char *torch,
                       struct strings conflict)
{
    struct arena *arena = op->arena;
    struct selectors asked = {0};
    struct requirement requirement;
    struct error ignored;

    if (!conflict.count
        || !selectors_add_query(arena, &asked, pairs_without(arena, machine->given, "torch"),
                                &ignored))
        return;
    EACH_STRING(line, conflict)
        if (!torch && requirement_parse(arena, line, &requirement)
            && text_equal(requirement.project, TORCH_PROJECT)
            && text_starts(requirement.specifier, "=="))
            torch = text_replace(arena, requirement.specifier + strlen("=="), ".*", "");

    struct selectors with_torch = asked;
    if (torch && selectors_add(arena, &with_torch, "torch", torch, &ignored))
        asked = with_torch;
    EACH_STRING(line, conflict)
        if (requirement_parse(arena, line, &requirement))
            wanted_note(op, requirement.project, requirement.specifier, &asked);
}

/* False if it names a selector that is no longer read. */
static bool read_request(struct arena *arena, const struct count *count,
                         struct unmet_request *request)
{
    struct strings parts = text_fields(arena, count->subject, ' ');

    *request = (struct unmet_request){parts.items[0], .count = *count};
    request->versions = parts.count == 3 && *parts.items[1] ? parts.items[1] : NULL;
    return parts.count == 3
           && selectors_add_path(arena, &request->machine, text_split(arena, parts.items[2], "/"),
                                 ERROR_IGNORED);
}

static bool find_if_served(struct judge_context *ctx, struct unmet_request *request)
{
    struct ranking_query query = {&request->machine, request->project, request->versions, 1,
                                  .only_fitting = true};
    struct ranking ranking = {0};
    struct presence presence;

    if (!ranking_presence(ctx, request->project, true, &presence)
        || (presence.has_wheels && !ranking_find(ctx, &query, &ranking)))
        return false;
    request->is_served = ranking.fitting.count > 0;
    return true;
}

static json_t *describe(const struct unmet_request *request)
{
    json_t *machine = json_object();

    EACH(selector, request->machine.given)
        json_put_text(machine, selector->key, selector->value);
    return json_pack("{ss ss? so sI so sb}", "project", request->project, "versions",
                     request->versions, "machine", machine, "count",
                     (json_int_t)request->count.times, "last", usage_last(request->count), "served",
                     request->is_served);
}

bool wanted_list(struct op *op, const char *project, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct unmet_requests requests = {0};
    struct judge_context ctx;
    struct unmet_request request;
    struct counts counts;

    if (project
        && !(name_parse(op->arena, project, &project, op->err)
             && access_require_project(op, project)))
        return false;
    /* On a full disk, what was written before is still worth showing. */
    if (!usage_flush(op))
        *op->err = (struct error){0};
    if (!judge_context_begin(&ctx, op, &txn, TXN_READ) || !usage_rows_unmet(&txn, project, &counts))
        return false;
    *answer = json_make(op->arena, "{s[]}", "wanted");
    EACH(count, counts) {
        if (requests.count == MAX_LISTED || !read_request(op->arena, count, &request)
            || !access_publishes(op, request.project))
            continue;
        if (!find_if_served(&ctx, &request))
            return false;
        PUSH(op->arena, requests, request);
        json_array_append_new(json_object_get(*answer, "wanted"), describe(&request));
    }
    json_put(*answer, "advice", build_advice(op->arena, requests));
    return true;
}
