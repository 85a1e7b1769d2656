#include "registry/manage/privacy.h"

#include "catalog/repository_rows.h"
#include "registry/core/audit_log.h"

bool privacy_settle(struct op *op, const bool *wanted, bool *is_private)
{
    AUTO_TXN struct txn txn = {0};
    struct repository repository;

    if (!op_begin(op, &txn, TXN_READ) || !repository_rows_read(&txn, &repository))
        return false;
    txn_end(&txn);
    *is_private = wanted ? *wanted : repository.is_private;
    if (*is_private == repository.is_private
        || !catalog_check_writable(op->registry->catalog, &(struct error){0}))
        return true;
    return op_begin(op, &txn, TXN_URGENT) && repository_rows_set_private(&txn, *is_private)
           && audit_log_commit(op, &txn, "repository.set", *is_private ? "private" : "public",
                               NULL);
}
