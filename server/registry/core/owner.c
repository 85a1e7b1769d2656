#include "registry/core/owner.h"

#include "base/message.h"
#include "pkg/name.h"
#include "registry/core/offer.h"

const struct upstream *owner_named(struct upstreams all, const char *name)
{
    EACH(upstream, all)
        if (text_equal(upstream->name, name))
            return upstream;
    return NULL;
}

bool owner_is_active(const struct upstream *upstream)
{
    return upstream && text_equal(upstream->state, "active");
}

bool owner_lists_all(const struct upstream *upstream)
{
    return !text_equal(upstream->kind, "simple");
}

bool owner_is_github(const struct upstream *upstream)
{
    return text_equal(upstream->kind, "github");
}

static bool is_hidden(const struct txn *txn, const struct upstream *upstream, const char *project)
{
    struct visibility visibility = txn_visibility(txn);

    return upstream && upstream->is_private && visibility_hides_upstream(&visibility, project);
}

bool owner_check_visibility(const struct txn *txn, const struct upstream *upstream,
                            const char *project)
{
    if (!is_hidden(txn, upstream, project))
        return true;
    if (txn_visibility(txn).hides_private)
        return FAIL_SAYING(txn->err, ERROR_UNAUTHENTICATED, "refusal.no-token");
    return offer_fail_unknown(txn->err, project);
}

static bool is_closed(const struct project *project)
{
    return project->is_hosted && !project->merges && !project->fallback;
}

static const struct upstream *choose(struct upstreams all, const char *name,
                                     const struct upstream *last)
{
    const struct upstream *catch_all = NULL;

    if (last && text_equal(last->state, "removed"))
        return last;
    EACH(upstream, all) {
        if (!owner_is_active(upstream))
            continue;
        if (upstream->projects && name_glob_matches(upstream->projects, name))
            return upstream;
        if (!upstream->projects && !owner_lists_all(upstream)
            && (!catch_all || text_equal(catch_all->name, UPSTREAM_DEFAULT)))
            catch_all = upstream;
    }
    /* One without a glob keeps its names, except that the default yields to another catch-all. */
    return last && !last->projects && !(catch_all && text_equal(last->name, UPSTREAM_DEFAULT))
               ? last
               : catch_all;
}

bool owner_find(struct txn *txn, struct upstreams all, const char *name, struct owner *owner)
{
    struct visibility visibility = txn_visibility(txn);

    txn_set_visibility(txn, (struct visibility){.claimed = visibility.claimed});
    bool was_read = project_rows_find(txn, name, &owner->project);
    txn_set_visibility(txn, visibility);
    owner->upstream = is_closed(&owner->project) || txn_hides(txn, name)
                          ? NULL
                          : choose(all, name, owner_named(all, owner->project.upstream));
    owner->has_index = false;
    EACH(upstream, all)
        owner->has_index |= !upstream->projects && !owner_lists_all(upstream)
                            && !text_equal(upstream->state, "removed");
    return was_read;
}

/* A list takes from the index only the names that it had when an admin added it. */
bool owner_admits(const struct owner *owner, const struct upstream *upstream)
{
    bool is_free = !is_closed(&owner->project) && !owner->project.upstream
                   && !(owner->upstream && owner->upstream->projects);

    return (owner->upstream && text_equal(owner->upstream->name, upstream->name))
           || (is_free && owner_lists_all(upstream) && !upstream->projects
               && (upstream->is_new || !owner->has_index));
}

bool owner_is_asked(struct txn *txn, const char *name, bool *is_asked)
{
    struct upstreams all;
    struct owner owner = {0};

    if (!upstream_rows_all(txn, &all) || (all.count && !owner_find(txn, all, name, &owner)))
        return false;
    *is_asked = owner_is_active(owner.upstream) && !txn_visibility(txn).hides_from
                && !is_hidden(txn, owner.upstream, name);
    return true;
}
