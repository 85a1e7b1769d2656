#include "registry/manage/patch_targets.h"

#include "inspect/zipfile.h"

enum { MAX_ROUNDS = 10 };

static void look_for(struct arena *arena, struct patch_search *search, const char *target)
{
    if (strings_contain(search->targets, target))
        return;
    PUSH(arena, search->targets, target);
    search->holds = json_keep(arena, json_object());
}

static bool record_wheel(struct judge_context *ctx, struct patch_search *search,
                         const struct build *wheel, int fd)
{
    const json_t *known = json_object_get(search->holds, wheel->key);
    struct strings held = json_to_strings(ctx->arena, known);
    struct location location = {.blob = {wheel->key, wheel->size, fd}};

    if (!known && fd < 0 && !locate(ctx->op, ctx->txn, wheel->key, wheel->size, &location))
        return false;
    if (!known)
        PUSH(ctx->arena, search->unread, location);
    EACH_STRING(target, held)
        if (!build_rows_add_target(ctx->txn, wheel, target))
            return false;
    return true;
}

static bool check_answered(const struct patch_search *search, struct error *err)
{
    return (!search->unread.count && !search->doubted)
           || FAIL(err, ERROR_UNAVAILABLE,
                   "builds and patches arrive faster than they can be compared; try again");
}

bool patch_targets_index_build(struct judge_context *ctx, const struct build *build, int fd,
                               struct patch_search *search)
{
    EACH(advisory, ctx->advisories)
        if (advisory->patch_sha256 && rule_is_about(&advisory->rule, build->package.name.project))
            look_for(ctx->arena, search, advisory->target);
    return build->package.name.kind != FILE_WHEEL || !search->targets.count
           || (record_wheel(ctx, search, build, fd) && check_answered(search, ctx->op->err));
}

static bool is_on_record(const struct judge_context *ctx, const char *project, const char *target)
{
    EACH(stored, ctx->advisories)
        if (stored->patch_sha256 && text_equal(stored->target, target)
            && rule_is_about(&stored->rule, project))
            return true;
    return false;
}

static bool find_projects(struct txn *txn, const struct advisory *advisory, struct strings *found)
{
    struct strings all = text_split(txn->arena, advisory->rule.projects, ",");

    *found = (struct strings){0};
    if (strpbrk(advisory->rule.projects, "*?") && !project_rows_names(txn, &all))
        return false;
    EACH_STRING(project, all)
        if (rule_is_about(&advisory->rule, project))
            PUSH(txn->arena, *found, project);
    return true;
}

static bool record_projects(struct judge_context *ctx, const struct advisory *advisory,
                            struct patch_search *search)
{
    struct strings projects;

    if (!find_projects(ctx->txn, advisory, &projects))
        return false;
    EACH_STRING(project, projects) {
        struct builds wheels = {0};
        if (!is_on_record(ctx, project, advisory->target)
            && !build_rows_wheels(ctx->txn, project, &wheels))
            return false;
        EACH(wheel, wheels)
            if (!record_wheel(ctx, search, wheel, -1))
                return false;
    }
    return true;
}

bool patch_targets_index_advisory(struct judge_context *ctx, const struct advisory *advisory,
                                  struct patch_search *search)
{
    if (!advisory->patch_sha256)
        return true;
    look_for(ctx->arena, search, advisory->target);
    if (!record_projects(ctx, advisory, search)) {
        search->unread.count = 0;
        return false;
    }
    if (!search->fits)
        search->doubted =
            memcpy(ARENA_NEW(ctx->arena, struct advisory), advisory, sizeof *advisory);
    return check_answered(search, ctx->op->err);
}

/* The archive has passed inspection, so reading its directory here is safe. */
static bool read_wheel(struct patch_search *search, const struct location *location,
                       struct error *err)
{
    struct blob wheel = location->blob;
    AUTO_ARENA struct arena scratch = {0};
    AUTO_FD int opened = -1;
    struct strings held = {0};
    struct zipfile zipfile;

    if ((wheel.fd < 0 && !locate_open(location, &opened, err))
        || !zipfile_open(&scratch, wheel.fd < 0 ? opened : wheel.fd, wheel.size, &zipfile, err))
        return false;
    EACH_STRING(target, search->targets)
        if (zipfile_find(&zipfile, target))
            PUSH(&scratch, held, target);
    json_put(search->holds, wheel.sha256, json_texts(held));
    return true;
}

struct fitting {
    struct txn txn;
    const struct patch_search *search;
    bool covers_any;
};

static bool keep_if_patched(void *context, struct arena *scratch, const struct build *build,
                            bool *keep)
{
    struct fitting *fitting = context;
    const struct advisory *advisory = fitting->search->doubted;
    const json_t *known = json_object_get(fitting->search->holds, build->key);
    struct strings held = json_to_strings(scratch, known);
    struct txn txn = fitting->txn;

    txn.arena = scratch;
    *keep = rule_covers(&advisory->rule, &build->package, build->key);
    fitting->covers_any |= *keep;
    if (*keep && !known && !build_rows_targets(&txn, build, &held))
        return false;
    *keep = *keep && strings_contain(held, advisory->target);
    return true;
}

static bool settle_doubt(struct op *op, struct patch_search *search)
{
    AUTO_TXN struct txn txn = {0};
    struct builds patched = {0};
    struct strings projects;

    if (!op_begin(op, &txn, TXN_READ) || !find_projects(&txn, search->doubted, &projects))
        return false;

    struct fitting fitting = {txn, .search = search};
    EACH_STRING(project, projects) {
        struct build_scan scan = {project, NULL, 1, keep_if_patched, &fitting};
        if (!patched.count && !build_rows_scan(&txn, &scan, &patched))
            return false;
    }
    search->fits = patched.count || !fitting.covers_any;
    return search->fits
           || FAIL(op->err, ERROR_INVALID,
                   "no build that the advisory covers has '%.200s' in its RECORD; a patch can only "
                   "replace such a file",
                   search->doubted->target);
}

bool patch_targets_read_more(struct op *op, struct patch_search *search)
{
    if ((!search->unread.count && !search->doubted) || ++search->rounds > MAX_ROUNDS)
        return false;
    EACH(wheel, search->unread)
        if (!read_wheel(search, wheel, op->err))
            return false;
    if (search->doubted && !settle_doubt(op, search))
        return false;
    memset(&search->unread, 0, sizeof search->unread);
    search->doubted = NULL;
    *op->err = (struct error){0};
    return true;
}

bool patch_targets_store(struct upload *upload, upload_recorder *record, void *context,
                         struct patch_search *search)
{
    while (!upload_store(upload, record, context))
        if (!patch_targets_read_more(upload->op, search))
            return false;
    return true;
}
