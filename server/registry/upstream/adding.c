#include "registry/upstream/adding.h"

#include "registry/core/owner.h"
#include "registry/manage/upstreams.h"
#include "registry/upstream/lookup.h"

static bool read_list(struct op *op, const char *name)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;
    struct strings names;

    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_all(&txn, &all))
        return false;
    txn_end(&txn);
    const struct upstream *upstream = owner_named(all, name);
    if (!owner_lists_all(upstream) || !upstream->is_new || op->registry->is_offline)
        return true;
    if (!lookup_page(op, upstream, "", LOOKUP_SYNC)) {
        op_warn(op, "its list cannot be read: %s%s", op->err->message,
                upstream->projects ? ""
                                   : ". Until it can, any name that is new here may "
                                     "be its own, and gets a 503; --project ends that");
        return true;
    }
    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_projects(&txn, name, &names))
        return false;
    if (!upstream->projects && names.count)
        op_warn(op, "these names now come from it, and from no index: %.1000s",
                strings_join(op->arena, names, ", "));
    return true;
}

bool adding_upstream(struct op *op, const char *name, json_t *fields, json_t **answer)
{
    if (!upstreams_set(op, name, fields, answer))
        return false;
    name = json_text_at(*answer, "name");
    return read_list(op, name) && upstreams_show(op, name, answer) && op_answer(op, *answer);
}
