#include "pages/sought.h"

#include "base/digest.h"
#include "pkg/name.h"
#include "registry/overview/overview.h"
#include "registry/upstream/lookup.h"

enum { MAX_MATCHES = 50 };

/* A search also takes a hash, a version, a file's name, or a fact such as cu128. */
static bool may_be_name(struct arena *arena, const char *search)
{
    struct version version;

    return name_normalize(arena, search) && !digest_starts_sha256(text_lower(arena, search))
           && !version_parse(arena, search, &version) && !text_ends(search, ".whl")
           && !text_ends(search, ".tar.gz")
           && !selectors_add_path(arena, &(struct selectors){0}, (struct strings){&search, 1},
                                  ERROR_IGNORED);
}

/* A part of a private project's name must not reach another index either. */
static bool finds_private(struct op *op, const char *search, bool *finds)
{
    struct overview_projects found;

    if (!overview_projects(op, search, MAX_MATCHES, &found))
        return false;
    EACH(each, found)
        *finds |= each->project.is_private;
    return true;
}

bool sought_look_up(struct page *page, const char *name, const char *search, json_t *data)
{
    struct op *op = page->op;
    bool has_upstreams, is_secret = false;

    json_put(data, "sought", json_null());
    if (page->is_static || !(name || (search && may_be_name(op->arena, search))))
        return true;
    if (!lookup_has_upstreams(op, &has_upstreams)
        || (has_upstreams && !name && !finds_private(op, search, &is_secret)))
        return false;
    name = name ? name : search;
    if (!has_upstreams || is_secret || lookup_project(op, name, LOOKUP_USUAL))
        return true;
    if (op->needs_writer || op->err->kind == ERROR_INTERNAL)
        return false;
    /* To tell of these two would give away a private upstream's names. */
    if (op->err->kind != ERROR_UNAUTHENTICATED && op->err->kind != ERROR_NOT_FOUND) {
        json_put_text(data, "sought", name);
        op->fresh_until = 1;
    }
    *op->err = (struct error){0};
    return true;
}
