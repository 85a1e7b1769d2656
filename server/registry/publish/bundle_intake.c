#include "registry/publish/bundle_intake.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/date.h"
#include "base/file.h"
#include "inspect/bundle.h"
#include "pkg/evidence.h"
#include "pkg/fact_input.h"
#include "pkg/name.h"
#include "registry/core/audit_log.h"
#include "registry/describe/describe.h"
#include "registry/describe/supply.h"
#include "registry/manage/bundles.h"
#include "registry/publish/claims.h"

#define OWN_FIELDS "name version project dest sha256_digest"

static bool read_word(struct op *op, struct pairs fields, const char *key, const char **word)
{
    enum { MAX_WORD = 80 };
    const char *given = pairs_get(fields, key);

    *word = text_trim(op->arena, given ? given : "");
    return (isalnum((unsigned char)**word) && text_has_only(*word, ALPHANUMERIC "._-+")
            && strlen(*word) <= MAX_WORD)
           || FAIL(op->err, ERROR_INVALID,
                   "a bundle needs a %s of 1 to %d letters, digits and . _ - +", key, MAX_WORD);
}

/* Sets the bundle's facts and libraries, and gives the tar that is to be stored. */
static bool repack(struct op *op, struct blob received, struct facts declared,
                   struct bundle *bundle, json_t **files, struct upload **tar)
{
    const char *scratch = blob_scratch_folder(op->registry->blobs);
    struct inspect_input input = {received.fd, received.size, bundle->name,
                                  .scratch_folder = scratch};
    struct package *package = &bundle->package;
    AUTO_FD int tar_fd = -1;
    json_t *contents;

    if (!file_open_unnamed(scratch, &tar_fd, op->err)
        || !bundle_repack_in_child(op->arena, &input, tar_fd, &contents, op->err)
        || !package_decode(op->arena, json_object_get(contents, "package"), package, op->err)
        || !evidence_check(package->facts, declared, op->err))
        return false;
    package->facts =
        evidence_settle(op->arena, &(struct evidence){.read = package->facts, .declared = declared},
                        &package->warnings);
    bundle->libraries = json_object_get(contents, "libraries");
    *files = json_object_get(contents, "files");
    return upload_from_file(op, tar_fd, tar);
}

/* The same contents again may only add projects. */
static bool merge_with_namesake(struct op *op, struct bundles all, struct bundle *bundle)
{
    const struct bundle *holder = bundles_namesake(all, bundle);
    if (!holder)
        return true;
    if (!text_equal(holder->sha256, bundle->sha256) || !text_equal(holder->dest, bundle->dest))
        return bundles_fail_taken(op, holder);

    struct strings projects = text_split(op->arena, holder->projects, ","),
                   added = text_split(op->arena, bundle->projects, ",");
    EACH_STRING(project, added)
        if (strpbrk(project, "*?") || !name_glob_matches(holder->projects, project))
            strings_add(op->arena, &projects, project);
    const char *merged = strings_join(op->arena, projects, ",");
    if (!text_equal(merged, holder->projects) && !bundles_authorize(op, holder))
        return false;
    *bundle = *holder;
    bundle->projects = merged;
    holder = bundles_namesake(all, bundle);
    return !holder || bundles_fail_taken(op, holder);
}

static void warn_of_missing(struct judge_context *ctx, const struct bundle *bundle)
{
    EACH_PIECE(project, ctx->op->arena, bundle->projects, ",") {
        struct supply supply = supply_for(ctx->op->arena, ctx, &bundle->package, project);
        if (supply.missing.count)
            op_warn(ctx->op, "Its files need %s, which no bundle for %s supplies",
                    strings_join(ctx->op->arena, supply.missing, ", "), project);
    }
}

struct intake {
    struct upload *tar;
    struct bundle bundle;
    json_t *files, *answer;
};

static bool record(void *context, struct txn *txn, struct upload_entry *entry)
{
    struct intake *intake = context;
    struct op *op = intake->tar->op;
    struct blob blob = blob_finish(intake->tar->writer);
    struct bundle bundle = intake->bundle;
    struct judge_context ctx;

    bundle.sha256 = blob.sha256;
    bundle.size = blob.size;
    if (!judge_context_begin(&ctx, op, txn, TXN_WRITE) || !judge_context_load_bundles(&ctx)
        || !merge_with_namesake(op, ctx.bundles, &bundle)
        || (!bundle.is_narrowed && !bundle_rows_save(txn, &bundle, intake->files))
        || !describe_bundle_whole(&ctx, &bundle, &intake->answer))
        return false;
    warn_of_missing(&ctx, &bundle);
    *entry = (struct upload_entry){"bundle.add", text_format(op->arena, "%" PRId64, bundle.id),
                                   audit_log_pick(op, intake->answer, BUNDLE_LOGGED_KEYS)};
    return true;
}

bool bundle_intake_add(struct upload *upload, struct pairs fields, json_t **answer)
{
    struct op *op = upload->op;
    struct blob received = blob_finish(upload->writer);
    struct intake intake = {.bundle = {.dest = BUNDLE_USUAL_DEST, .uploaded = date_now(op->arena)}};
    struct bundle *bundle = &intake.bundle;
    struct facts declared;

    bool added = read_word(op, fields, "name", &bundle->name)
                 && read_word(op, fields, "version", &bundle->version)
                 && bundles_read_fields(op, fields, bundle) && bundles_authorize(op, bundle)
                 && fact_input_declaration(op->arena, pairs_without(op->arena, fields, OWN_FIELDS),
                                           &declared, op->err)
                 && claims_check_digests(op->arena, fields, received, NULL, op->err)
                 && repack(op, received, declared, bundle, &intake.files, &intake.tar)
                 && upload_store(intake.tar, record, &intake);
    upload_discard(upload);
    upload_discard(intake.tar);
    if (added)
        *answer = op_answer(op, intake.answer);
    return added;
}

bool bundle_intake_add_path(struct op *op, const char *path, struct pairs fields, json_t **answer)
{
    AUTO_FD int fd = -1;
    struct upload *upload;
    struct stat status;
    uint64_t size;

    bool opened = stat(path, &status) == 0 && S_ISDIR(status.st_mode)
                      ? file_open_unnamed(blob_scratch_folder(op->registry->blobs), &fd, op->err)
                            && bundle_pack_folder(path, fd, op->err)
                      : file_open(path, &fd, &size, op->err);
    return opened && upload_from_file(op, fd, &upload) && bundle_intake_add(upload, fields, answer);
}
