#include "registry/maintenance/health.h"

bool health_catalog_age(struct op *op, int64_t *seconds)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && txn_read_age(&txn, seconds);
}

bool health_check(struct op *op)
{
    return catalog_check_sound(op->registry->catalog, op->err);
}

bool health_beat(struct op *op)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_WRITE) && txn_commit_heartbeat(&txn);
}
