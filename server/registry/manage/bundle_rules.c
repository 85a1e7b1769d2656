#include "registry/manage/bundle_rules.h"

#include "pkg/name.h"
#include "registry/core/access.h"

static bool parse_dest(struct op *op, const char *text, const char **dest)
{
    enum { MAX_DEST = 200 };
    struct strings parts = text_split(op->arena, text, "/");

    *dest = text_format(op->arena, "/%s", strings_join(op->arena, parts, "/"));
    return (*text == '/' && parts.count && strlen(text) <= MAX_DEST
            && text_has_only(text, ALPHANUMERIC "/._-+@") && !strings_contain(parts, "..")
            && !strings_contain(parts, "."))
           || FAIL(op->err, ERROR_INVALID,
                   "dest is '%.200s', but must be a plain absolute folder such as /usr/local/nccl",
                   text);
}

bool bundle_rules_read(struct op *op, struct pairs fields, struct bundle *bundle)
{
    const char *dest = pairs_get(fields, "dest");
    struct strings projects = {0};

    EACH(field, fields)
        if (text_equal(field->key, "project") && field->value)
            PUSH(op->arena, projects, field->value);
    if (!projects.count && !bundle->projects)
        return FAIL(op->err, ERROR_INVALID,
                    "project is missing; name the projects whose builds may need this bundle");
    return (!projects.count
            || name_glob_parse(op->arena, strings_join(op->arena, projects, ","), &bundle->projects,
                               op->err))
           && (!dest || parse_dest(op, text_trim(op->arena, dest), &bundle->dest));
}

bool bundle_rules_authorize(struct op *op, const struct bundle *bundle)
{
    EACH_PIECE(project, op->arena, bundle->projects, ",")
        if (!access_require_project(op, project))
            return false;
    if (!access_require_whole(op, bundle->is_narrowed))
        return false;
    return text_equal(bundle->dest, BUNDLE_USUAL_DEST)
           || access_require(op, SCOPE_ADMIN, "a dest other than " BUNDLE_USUAL_DEST);
}

static bool names_any_of(const char *glob, const char *other)
{
    AUTO_ARENA struct arena scratch = {0};

    return name_glob_matches_any(glob, text_split(&scratch, other, ","));
}

const struct bundle *bundle_rules_namesake(struct bundles all, const struct bundle *bundle)
{
    EACH(other, all)
        if (other->id != bundle->id && text_equal(other->name, bundle->name)
            && text_equal(other->version, bundle->version)
            && (names_any_of(other->projects, bundle->projects)
                || names_any_of(bundle->projects, other->projects)))
            return other;
    return NULL;
}

bool bundle_rules_fail_taken(struct op *op, const struct bundle *holder)
{
    return FAIL(op->err, ERROR_CONFLICT,
                "the bundle %s %s already exists for %s, with other contents or another dest; give "
                "this one a new version",
                holder->name, holder->version, holder->projects);
}
