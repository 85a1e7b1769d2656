#include "registry/publish/patch_intake.h"

#include "base/file.h"
#include "registry/core/audit_log.h"
#include "registry/manage/advisories.h"

struct attaching {
    struct upload *upload;
    const char *advisory_id, *target;
    struct patch_search search;
    json_t *answer;
};

static bool record(void *context, struct txn *txn, struct upload_entry *entry)
{
    struct attaching *attaching = context;
    struct op *op = attaching->upload->op;
    struct judge_context ctx;

    if (!judge_context_begin(&ctx, op, txn, TXN_WRITE)
        || !advisories_set_patch(&ctx, attaching->advisory_id, attaching->target,
                                 blob_finish(attaching->upload->writer), &attaching->search,
                                 &attaching->answer))
        return false;
    *entry = (struct upload_entry){"advisory.patch", attaching->advisory_id,
                                   audit_log_pick(op, attaching->answer, "target patch")};
    return true;
}

bool patch_intake_attach(struct upload *upload, const char *advisory_id, const char *target,
                         json_t **answer)
{
    struct attaching attaching = {upload, advisory_id, .target = target};
    bool attached = patch_targets_store(upload, record, &attaching, &attaching.search);

    upload_discard(upload);
    *answer = attaching.answer;
    return attached;
}

bool patch_intake_attach_path(struct op *op, const char *advisory_id, const char *target,
                              const char *path, json_t **answer)
{
    AUTO_FD int fd = -1;
    struct upload *upload;
    uint64_t size;

    return file_open(path, &fd, &size, op->err) && upload_from_file(op, fd, &upload)
           && patch_intake_attach(upload, advisory_id, target, answer);
}
