#include "catalog/yank_rows.h"

#include "catalog/query.h"

bool yank_rows_is_admins(struct txn *txn, const struct build *build, bool *is_admins)
{
    *is_admins = false;
    if (!build->yanked)
        return true;

    AUTO_ROWS struct rows rows = rows_open(txn, "yank_is_admins", ARGUMENTS(TEXT(build->sha256)));
    *is_admins = rows_next(&rows) && rows_number(&rows, "is_admins");
    return !rows.failed;
}
