#include "registry/manage/build_names.h"

#include "base/digest.h"
#include "pkg/name.h"
#include "registry/manage/builds.h"
#include "registry/search/browse.h"
#include "registry/search/search_index.h"

static bool find_release(struct op *op, struct txn *txn, const char *text, struct builds *found)
{
    const char *sign = strstr(text, "=="), *project;
    struct version version;
    struct builds all;

    if (!sign || !version_parse(op->arena, text_trim(op->arena, sign + 2), &version))
        return FAIL(op->err, ERROR_INVALID,
                    "'%.80s' names no build; give NAME==VERSION, or a SHA-256 as 'wheelyard build "
                    "list' shows it",
                    text);

    if (!name_parse(op->arena,
                    text_trim(op->arena, text_slice(op->arena, text, (size_t)(sign - text))),
                    &project, op->err)
        || !build_rows_own(txn, project, NULL, &all))
        return false;
    EACH(build, all)
        if (version_meets_pin(&build->package.name.version, &version))
            PUSH(op->arena, *found, *build);
    return true;
}

bool build_names_resolve(struct op *op, const char *text, bool takes_several,
                         struct strings *hashes)
{
    AUTO_TXN struct txn txn = {0};
    const char *lower = text_lower(op->arena, text);
    bool is_hash = digest_starts_sha256(lower);
    struct builds found = {0};
    struct strings names = {0};

    if (digest_is_sha256(lower)) {
        PUSH(op->arena, *hashes, lower);
        return true;
    }
    if (!op_begin(op, &txn, TXN_READ)
        || !(is_hash ? build_rows_by_hash_start(&txn, lower, &found)
                     : find_release(op, &txn, text, &found)))
        return false;
    EACH(build, found) {
        PUSH(op->arena, *hashes, build->key);
        PUSH_FORMAT(op->arena, names, "%.12s %s", build->key, build->package.name.text);
    }
    if (!found.count)
        return FAIL(op->err, ERROR_NOT_FOUND,
                    "no build is %.80s; 'wheelyard build list' shows them, and one that was "
                    "deleted needs its whole SHA-256",
                    text);
    return found.count == 1 || (takes_several && !is_hash)
           || FAIL(op->err, ERROR_INVALID, "%.80s is %zu builds; name one by its hash: %s", text,
                   found.count, strings_join(op->arena, names, ", "));
}

static bool add_row(void *rows, struct arena *scratch, const struct entry *entry)
{
    const struct package *package = &entry->build->package;
    struct strings keys = text_split(scratch, "cuda rocm sass gfx label.torch", " ");
    json_t *row = builds_mention(entry->build);

    json_put_text(row, "status", search_status_name(search_status_of(entry)));
    json_put_text(row, "verdict", verdict_name(entry->fit.verdict));
    EACH_STRING(key, keys)
        json_put_text(row, text_starts(key, "label.") ? text_after(key, "label.") : key,
                      facts_get(package->facts, key));
    json_array_append_new(rows, row);
    return true;
}

bool build_names_list(struct op *op, struct pairs filters, size_t most, json_t **rows,
                      size_t *total)
{
    AUTO_TXN struct txn txn = {0};
    struct browse_query query;
    struct judge_context ctx;

    *rows = json_keep(op->arena, json_array());
    return browse_parse_query(op, filters, &query) && judge_context_take_stage(op, &query.selectors)
           && judge_context_begin(&ctx, op, &txn, TXN_READ)
           && browse_walk(&ctx, &query, most, add_row, *rows, total);
}
