#include "registry/publish/publish.h"

#include "base/date.h"
#include "base/digest.h"
#include "inspect/inspect.h"
#include "pkg/fact_input.h"
#include "registry/core/access.h"
#include "registry/core/history.h"
#include "registry/core/recipe.h"
#include "registry/core/settle.h"
#include "registry/describe/describe.h"
#include "registry/manage/patch_targets.h"
#include "registry/manage/projects.h"
#include "registry/publish/claims.h"
#include "registry/publish/unsupplied.h"

struct arrival {
    struct op *op;
    struct blob blob;
    const char *filename;
    struct facts declared;
    struct recipe recipe;
    struct inspection inspection;
    struct patch_search search;
    json_t *answer;
};

bool publish_reads_field(const char *key)
{
    AUTO_ARENA struct arena scratch = {0};

    return claims_has_key(key) || recipe_has_key(key)
           || fact_input_is_declarable(text_lower(&scratch, key));
}

void publish_warn_of_unread(struct op *op, struct strings keys)
{
    if (strings_contain(keys, "attestations"))
        op_warn(op, "Its attestations were neither checked nor kept");
    if (strings_contain(keys, "gpg_signature"))
        op_warn(op, "Its GPG signature was neither checked nor kept");
}

static bool read_declaration(struct arrival *arrival, struct pairs fields)
{
    struct op *op = arrival->op;
    struct pairs declaration = {0};

    if (!recipe_from_fields(op->arena, fields, &arrival->recipe, op->err))
        return false;
    EACH(field, fields)
        if (!claims_has_key(field->key) && !recipe_has_key(field->key))
            PUSH(op->arena, declaration, *field);
    /* Two lists of targets would add up, so the one given outright counts. */
    EACH(field, arrival->recipe.declaration)
        if (!text_equal(field->key, "cc") || !pairs_get(fields, "cc"))
            PUSH(op->arena, declaration, *field);
    return fact_input_declaration(op->arena, declaration, &arrival->declared, op->err);
}

static bool examine(struct arrival *arrival, struct pairs fields)
{
    struct op *op = arrival->op;
    const struct package *package = &arrival->inspection.package;
    struct inspect_input input = {.fd = arrival->blob.fd,
                                  .size = arrival->blob.size,
                                  .filename = arrival->filename,
                                  .scratch_folder = blob_scratch_folder(op->registry->blobs)};

    return read_declaration(arrival, fields)
           && claims_check_digests(op->arena, fields, arrival->blob, op->err)
           && inspect_in_child(op->arena, &input, &arrival->inspection, op->err)
           && claims_check_package(op->arena, fields, &package->name, op->err)
           && evidence_check(package->facts, arrival->declared, op->err);
}

static bool refuse_name_in_use(struct op *op, const struct build *holder)
{
    const struct filename *name = &holder->package.name;

    return FAIL(op->err, ERROR_CONFLICT,
                "File already exists: %s is taken by other bytes (SHA-256 %.12s%s), and no known "
                "fact tells the two apart. Declare what differs (cuda, cudnn, cc, simd, "
                "label.NAME), or %s",
                name->text, holder->sha256, holder->deleted ? ", since deleted" : "",
                name->kind == FILE_WHEEL ? "add a build tag: wheelyard upload --build-tag 1"
                                         : "raise the version");
}

/* Other bytes under a name in use must be a twin of every build that has the name. */
static bool check_twins(struct op *op, struct txn *txn, const struct build *build, bool is_new)
{
    struct builds namesakes;

    if (!build_rows_named(txn, &build->package.name, &namesakes))
        return false;
    EACH(other, namesakes) {
        if (text_equal(other->sha256, build->sha256))
            continue;
        if (is_new && !facts_twin_difference(build->package.facts, other->package.facts))
            return refuse_name_in_use(op, other);
        op_advise_refresh(op, "It has a twin of the same name, so this upload");
    }
    return true;
}

static bool record_new(struct arrival *arrival, struct txn *txn, struct build *build)
{
    struct op *op = arrival->op;
    const struct inspection *inspection = &arrival->inspection;
    struct build_origin origin = {.given_name = arrival->filename,
                                  .read = inspection->package,
                                  .declared = arrival->declared};

    *build = (struct build){.sha256 = arrival->blob.sha256,
                            .size = arrival->blob.size,
                            .uploaded = date_now(op->arena)};
    if (inspection->metadata)
        build->metadata_sha256 =
            digest_sha256(op->arena, inspection->metadata, inspection->metadata_size);
    recipe_apply(&arrival->recipe, build);
    settle_build(op->arena, &origin, build);
    return check_twins(op, txn, build, true)
           && build_rows_insert(txn, build, &origin, inspection->metadata,
                                inspection->metadata_size);
}

static bool record_again(struct arrival *arrival, struct txn *txn, struct build *build)
{
    struct op *op = arrival->op;
    const struct package *read = &arrival->inspection.package;
    struct build_origin origin;

    if (!build_rows_origin(txn, build, &origin))
        return false;
    EACH(fact, read->facts)
        facts_offer(op->arena, &origin.read.facts, *fact, &op->warnings);
    struct evidence evidence = settle_evidence(&origin);
    if (!evidence_declare_more(op->arena, &evidence, arrival->declared, op->err))
        return false;
    origin.declared = evidence.declared;
    recipe_apply(&arrival->recipe, build);
    bool has_new_facts = settle_build(op->arena, &origin, build);

    if (has_new_facts)
        op_advise_refresh(op, "A declaration that adds facts");
    if (!text_equal(read->name.text, build->package.name.text))
        op_warn(op,
                text_format(op->arena, "These bytes are already stored as %s, and keep that name",
                            build->package.name.text));
    if (build->deleted)
        op_warn(op, "The build had been deleted, and is now restored");
    bool changed = build->deleted || has_new_facts || build->upstream;
    build->deleted = build->upstream = build->link = NULL;
    build->keeping = KEEPING_HOSTED;
    return (!changed || check_twins(op, txn, build, false))
           && build_rows_update(txn, build, &origin)
           && (!arrival->inspection.metadata
               || build_rows_save_metadata(txn, build, arrival->inspection.metadata,
                                           arrival->inspection.metadata_size));
}

static bool record(void *context, struct txn *txn, struct upload_entry *entry)
{
    struct arrival *arrival = context;
    struct op *op = arrival->op;
    const char *project = arrival->inspection.package.name.project;
    struct snapshot snapshot;
    struct build *known, added;

    if (!snapshot_begin_for(&snapshot, op, txn, TXN_WRITE, project)
        || !build_rows_find(txn, arrival->blob.sha256, &known))
        return false;
    /* One zip can pass for a wheel of one project and an sdist of another. */
    if (known && !text_equal(known->package.name.project, project))
        return FAIL(op->err, ERROR_CONFLICT,
                    "these bytes are stored as %s, and cannot be a file of %s too",
                    known->package.name.text, project);
    if (!projects_admit_upload(op, txn, project))
        return false;

    struct build *build = known ? known : &added;
    entry->action = !known ? "build.upload" : known->deleted ? "build.restore" : "build.reupload";
    entry->subject = arrival->blob.sha256;
    if (!(known ? record_again : record_new)(arrival, txn, build)
        || !patch_targets_index_build(&snapshot, build, arrival->blob.fd, &arrival->search)
        || !unsupplied_warn(&snapshot, build)
        || !describe_build(&snapshot, NULL, build, &arrival->answer))
        return false;
    entry->details = history_pick(op, arrival->answer, "filename accelerator cuda cudnn");
    return true;
}

bool publish_finish(struct upload *upload, const char *filename, struct pairs fields,
                    json_t **answer)
{
    struct op *op = upload->op;
    struct arrival arrival = {.op = op, .blob = blob_finish(upload->writer), .filename = filename};

    bool published = examine(&arrival, fields)
                     && access_require_project(op, arrival.inspection.package.name.project)
                     && patch_targets_store(upload, record, &arrival, &arrival.search);
    upload_discard(upload);
    if (published)
        *answer = op_answer(op, arrival.answer);
    return published;
}
