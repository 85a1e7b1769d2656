#include "registry/publish/examination.h"

#include "inspect/inspect.h"
#include "pkg/evidence.h"

bool examination_finish(struct upload *upload, const char *filename, json_t **answer)
{
    struct op *op = upload->op;
    struct blob blob = blob_finish(upload->writer);
    struct inspect_input input = {blob.fd, blob.size, filename,
                                  blob_scratch_folder(op->registry->blobs), .is_background = true};
    struct inspection inspection;
    struct package *package = &inspection.package;

    if (!filename)
        return FAIL(op->err, ERROR_INVALID, "send the wheel as the form's field 'content'");
    if (!inspect_in_child(op->arena, &input, &inspection, op->err))
        return false;
    package->facts =
        evidence_settle(op->arena, &(struct evidence){.read = package->facts}, &package->warnings);
    package->torch_exports = NULL;
    *answer =
        json_make(op->arena, "{ss ss sI so}", "filename", package->name.text, "sha256", blob.sha256,
                  "size", (json_int_t)blob.size, "inspection", package_encode(package));
    return true;
}
