#include "registry/export/export_subjects.h"

#include "catalog/build_rows.h"
#include "catalog/bundle_rows.h"
#include "catalog/project_rows.h"

bool export_subjects(struct op *op, struct export_subjects *subjects)
{
    AUTO_TXN struct txn txn = {0};
    struct bundles bundles;

    *subjects = (struct export_subjects){0};
    if (!op_begin(op, &txn, TXN_READ) || !project_rows_names(&txn, &subjects->projects)
        || !build_rows_listed_hashes(&txn, &subjects->builds) || !bundle_rows_all(&txn, &bundles))
        return false;
    EACH(bundle, bundles)
        PUSH(op->arena, subjects->bundles, text_format(op->arena, "%lld", (long long)bundle->id));
    return true;
}
