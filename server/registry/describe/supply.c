#include "registry/describe/supply.h"

#include <strings.h>

#include "compat/reference.h"
#include "inspect/library.h"
#include "pkg/metadata.h"
#include "pkg/name.h"
#include "pkg/platform.h"

static bool has_name(const json_t *library, const char *name)
{
    EACH_JSON(own, json_object_get(library, "names"))
        if (json_says(library, "system", "linux") ? text_equal(json_string_value(own), name)
                                                  : strcasecmp(json_string_value(own), name) == 0)
            return true;
    return false;
}

static bool runs_on(const json_t *library, struct strings tags)
{
    unsigned arches = 0;

    EACH_JSON(arch, json_object_get(library, "arches"))
        arches |= platform_arches_named(json_string_value(arch));
    EACH_STRING(tag, tags) {
        struct platform platform = platform_parse(tag);
        /* A tag such as "intel" is in practice run as x86-64. */
        unsigned current = platform.arches & (ARCH_X86_64 | ARCH_AARCH64);
        if (platform.system == SYSTEM_ANY
            || (platform.system == platform_system_named(json_text_at(library, "system"))
                && (arches & (current ? current : platform.arches))))
            return true;
    }
    return false;
}

struct holding {
    const struct bundle *bundle;
    const json_t *library;
};

struct holdings LIST_OF(struct holding);

static void index_libraries(struct judge_context *ctx, const struct bundle *bundle)
{
    AUTO_ARENA struct arena scratch = {0};

    EACH_JSON(library, bundle->libraries) {
        struct strings names = json_strings_at(&scratch, library, "names");
        EACH_STRING(name, names) {
            struct holdings *holdings =
                map_at(&ctx->holders, text_lower(&scratch, name), sizeof *holdings);
            PUSH(ctx->arena, *holdings, {bundle, library});
        }
    }
}

/* Whatever the name's case, which only Linux minds. */
static struct holdings holdings_of(struct arena *arena, struct judge_context *ctx, const char *name)
{
    if (!ctx->holders.entries)
        EACH(bundle, ctx->bundles)
            index_libraries(ctx, bundle);
    return *(struct holdings *)map_at(&ctx->holders, text_lower(arena, name),
                                      sizeof(struct holdings));
}

struct bundles supply_holders(struct arena *arena, struct judge_context *ctx, const char *name)
{
    struct holdings holdings = holdings_of(arena, ctx, name);
    struct bundles holders = {0};

    EACH(holding, holdings)
        if (has_name(holding->library, name)
            && (!holders.count || holders.items[holders.count - 1].id != holding->bundle->id))
            PUSH(arena, holders, *holding->bundle);
    return holders;
}

bool supply_supersedes(const struct bundle *one, const struct bundle *other)
{
    AUTO_ARENA struct arena scratch = {0};
    struct version left, right;

    if (!text_equal(one->name, other->name))
        return false;
    if (version_parse(&scratch, one->version, &left)
        && version_parse(&scratch, other->version, &right))
        return version_compare(&left, &right) > 0;
    return strverscmp(one->version, other->version) > 0;
}

/* Zeros if there is none. */
static struct holding newest_supplier(struct arena *arena, struct judge_context *ctx,
                                      const char *project, const char *name, struct strings tags)
{
    struct holdings holdings = holdings_of(arena, ctx, name);
    if (!holdings.count)
        return (struct holding){0};

    const char *key = text_format(arena, "%s %s %s", project, strings_join(arena, tags, "."), name);
    struct holding *newest = map_find(&ctx->suppliers, key);
    if (newest)
        return *newest;
    newest = map_add(&ctx->suppliers, key, sizeof *newest);
    EACH(holding, holdings)
        if (name_glob_matches(holding->bundle->projects, project)
            && has_name(holding->library, name) && runs_on(holding->library, tags)
            && (!newest->bundle || supply_supersedes(holding->bundle, newest->bundle)))
            *newest = *holding;
    return *newest;
}

static bool is_tabled(const char *project, const char *column, const char *stem)
{
    EACH_ROW(row, REFERENCE_WHEEL_LIBRARIES)
        if (pairs_get(*row, column) && name_glob_matches(pairs_get(*row, "project"), project)
            && name_glob_matches(pairs_get(*row, column), stem))
            return true;
    return false;
}

static const char *stem_of(struct arena *arena, const char *library)
{
    return name_normalize(arena, library_named(arena, library, (struct dotted){0}).stem);
}

/* Only a plug-in links it, which the project works without. */
static bool is_optional(const char *project, const char *library)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *stem = stem_of(&scratch, library);

    return stem && is_tabled(project, "optional", stem);
}

bool supply_is_from(const char *project, const char *library)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *stem = stem_of(&scratch, library);

    return stem && is_tabled(project, "libraries", stem);
}

/* The project is known to hold the library, or is named after it, as nvidia-nccl-cu12 is. One such
 * as libraft-cu12 is there to hold libraries, and requires more of its kind. */
static bool project_supplies(struct arena *arena, const char *project, const char *stem)
{
    if (is_tabled(project, "libraries", stem) || name_glob_matches("lib*-cu1?", project))
        return true;

    struct strings words = text_split(arena, stem, "-");
    return words.count && strings_contain(text_split(arena, project, "-"), words.items[0]);
}

static bool comes_from_elsewhere(const struct package *package, const char *name)
{
    AUTO_ARENA struct arena scratch = {0};
    struct library library = library_named(&scratch, name, (struct dotted){0});
    const char *stem = name_normalize(&scratch, library.stem);
    struct requirement requirement;

    if (library.group != LIBRARY_OTHER || library.accelerator == ACCELERATOR_ROCM)
        return true;
    EACH_STRING(line, package->requires_dist)
        if (stem && requirement_parse(&scratch, line, &requirement) && !requirement.optional
            && project_supplies(&scratch, requirement.project, stem))
            return true;
    /* The install steps of such a build pin torch. */
    return stem
           && (facts_get(package->facts, TORCH_LABEL)
               || facts_get(package->facts, "torch_releases"))
           && project_supplies(&scratch, "torch", stem);
}

void supply_add_bundle(struct arena *arena, struct bundles *bundles, const struct bundle *added)
{
    EACH(bundle, *bundles)
        if (bundle->id == added->id)
            return;
    PUSH(arena, *bundles, *added);
    /* An older version must be unpacked first, so that the newer one's files stay. */
    struct bundle *last = &bundles->items[bundles->count - 1];
    EACH(bundle, *bundles) {
        if (supply_supersedes(bundle, last)) {
            struct bundle newer = *bundle;
            *bundle = *last;
            *last = newer;
        }
    }
}

struct supply supply_for(struct arena *arena, struct judge_context *ctx,
                         const struct package *package, const char *project)
{
    struct strings needs = facts_list(arena, package->facts, "needs"),
                   tags = package->name.platform;
    struct supply supply = {0};

    /* The list grows by the needs of each library that is found. */
    for (size_t i = 0; i < needs.count; i++) {
        const char *name = needs.items[i];
        struct holding found = newest_supplier(arena, ctx, project, name, tags);
        if (found.bundle) {
            struct strings further =
                json_to_strings(arena, json_object_get(found.library, "needs"));
            supply_add_bundle(arena, &supply.bundles, found.bundle);
            EACH_STRING(need, further)
                strings_add(arena, &needs, need);
        } else if (!comes_from_elsewhere(package, name) && !is_optional(project, name)) {
            PUSH(arena, supply.missing, name);
        }
    }
    strings_sort(supply.missing);
    return supply;
}

static bool keep_if_earlier(void *context, UNUSED struct arena *scratch, const struct build *build,
                            bool *keep)
{
    const struct filename *later = context, *name = &build->package.name;

    *keep = version_compare(&name->version, &later->version) < 0
            && platform_tags_overlap(name->platform, later->platform)
            && facts_get(build->package.facts, "needs");
    return true;
}

bool supply_warn_of_missing(struct judge_context *ctx, const struct build *build)
{
    struct arena *arena = ctx->op->arena;
    struct filename name = build->package.name;
    struct build_scan scan = {
        .project = name.project, .limit = 1, .filter = keep_if_earlier, .context = &name};
    struct builds previous;

    if (!judge_context_load_bundles(ctx))
        return false;
    struct strings missing = supply_for(arena, ctx, &build->package, name.project).missing;
    if (!missing.count)
        return true;
    op_warn(ctx->op,
            "It needs %s, which no bundle supplies; its users must have "
            "that already, or add a bundle",
            strings_join(arena, missing, ", "));
    if (!build_rows_scan(ctx->txn, &scan, &previous))
        return false;
    EACH(before, previous) {
        struct strings was_missing = supply_for(arena, ctx, &before->package, name.project).missing;
        EACH_STRING(library, missing)
            if (!strings_contain(was_missing, library))
                op_warn(ctx->op, "The previous release, %s, did not need %s",
                        version_text(arena, &before->package.name.version), library);
    }
    return true;
}
