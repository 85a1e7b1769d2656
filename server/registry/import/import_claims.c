#include "registry/import/import_claims.h"

#include "base/map.h"
#include "pkg/evidence.h"
#include "pkg/fact_input.h"
#include "pkg/fact_table.h"
#include "pkg/name.h"
#include "pkg/python.h"

size_t claims_shared_folders(struct strings folders, const struct import_file *file)
{
    AUTO_ARENA struct arena scratch = {0};
    size_t most = 0;

    EACH_STRING(path, file->paths) {
        struct strings parts = text_split(&scratch, text_lower(&scratch, path), "/");
        size_t shared = 0;
        while (shared < folders.count && shared + 1 < parts.count
               && text_equal(folders.items[folders.count - 1 - shared],
                             parts.items[parts.count - 2 - shared]))
            shared++;
        most = shared > most ? shared : most;
    }
    return most;
}

static size_t shared_with_row(const struct table_row *row, const struct import_file *file)
{
    const char *release = row->release;

    return claims_shared_folders(
        row->folders.count || !release ? row->folders : (struct strings){&release, 1}, file);
}

static bool has_python(const struct table_row *row, const struct filename *name)
{
    struct python python;

    EACH_STRING(text, row->pythons)
        if (python_parse(text, &python) && python_admits(&python, name->python, name->abi))
            return true;
    return !row->pythons.count;
}

/* In the row's own folder, 1.9.0 stands for 1.9.0.dev5 too. */
static bool has_version(struct arena *arena, const struct table_row *row,
                        const struct filename *name, bool is_located)
{
    struct version version,
        final = {.epoch = name->version.epoch, .release = name->version.release};

    EACH_STRING(text, row->versions)
        if (version_parse(arena, text, &version)
            && (version_meets_pin(&name->version, &version)
                || (is_located && version_compare(&version, &final) == 0)))
            return true;
    return is_located && !row->versions.count;
}

/* For a row without a file name. A project column "TensorFlow" covers tensorflow-gpu. */
static bool describes(const struct table_row *row, const struct import_file *file)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &file->package.name;
    const char *project = row->project ? name_normalize(&scratch, row->project) : "";
    enum system system = platform_tags_system(name->platform);
    size_t shared = shared_with_row(row, file);

    if (!has_python(row, name)
        || (row->system != SYSTEM_ANY && system != SYSTEM_ANY && system != row->system))
        return false;
    if (row->folders.count)
        return shared == row->folders.count;
    return project
           && text_starts(text_replace(&scratch, name->project, "-", ""),
                          text_replace(&scratch, project, "-", ""))
           && has_version(&scratch, row, name, shared);
}

static enum agreement judge(struct facts declared, const struct import_file *file)
{
    struct error ignored;

    if (!evidence_check(file->package.facts, declared, &ignored))
        return AGREEMENT_REFUSED;
    EACH(fact, declared) {
        const char *read = facts_get(file->package.facts, fact->key);
        /* Tables seldom list PTX, so silence about it is no disagreement. */
        if (read && *fact->value && fact_kind_of(fact->key)->tells_twins
            && !fact_values_agree(fact->key, read, fact->value))
            return AGREEMENT_DOUBTFUL;
    }
    return AGREEMENT_FULL;
}

static struct candidate candidate_for(const struct claim *claim, struct import_file *file)
{
    struct candidate candidate = {file, judge(claim->declared, file),
                                  .shared_folders = shared_with_row(claim->row, file)};

    EACH(fact, file->folder_facts) {
        const char *declared = facts_get(claim->declared, fact->key);
        if (!declared)
            continue;
        if (fact_values_agree(fact->key, declared, fact->value)) {
            candidate.folder_facts++;
            continue;
        }
        candidate.folder_facts--;
        /* A row that names the folder has the last word on it. */
        if (!candidate.shared_folders
            && text_is_one_of(fact->key, "accelerator cuda rocm label.torch")) {
            candidate.agreement = AGREEMENT_REFUSED;
            candidate.folder_denies = fact->key;
        }
    }
    return candidate;
}

/* What the binaries say counts before where a file lies. */
static int compare_standing(const struct candidate *left, const struct candidate *right)
{
    return left->agreement != right->agreement
               ? COMPARE(left->agreement, right->agreement)
               : COMPARE(left->shared_folders, right->shared_folders);
}

int candidates_compare(const struct candidate *left, const struct candidate *right)
{
    int order = compare_standing(left, right);

    return order ? order : COMPARE(left->folder_facts, right->folder_facts);
}

static struct claim claim_all(struct import *import, const struct table_row *row)
{
    struct arena *arena = import->op.arena;
    struct claim claim = {.row = row};
    const char *identity = NULL;
    struct filename name;
    struct error ignored;

    if (!fact_input_declaration(arena, row->fields, &claim.declared, &ignored))
        claim.declared = (struct facts){0};
    if (row->filename && filename_parse(arena, row->filename, &name, &ignored))
        identity = filename_identity(arena, &name);
    EACH(file, import->files)
        if (identity
                ? text_equal(identity, file->given_identity) || text_equal(identity, file->identity)
                : describes(row, file))
            PUSH(arena, claim.named, candidate_for(&claim, file));
    return claim;
}

/* A row's facts pass to several platforms only where it names their folder or their system. */
static const char *part_of(struct arena *arena, const struct candidate *candidate, bool by_platform)
{
    const struct filename *name = &candidate->file->package.name;
    struct version public = version_public(&name->version);

    return text_format(arena, "%s %s", version_key(arena, &public),
                       by_platform ? filename_tags(arena, name)
                                   : strings_join(arena, name->python, "."));
}

/* Makes a claim for each part in which one of the row's best candidates is. */
static void add_parts(struct arena *arena, struct claim whole, struct claims *claims)
{
    const struct candidate *best = whole.named.items;
    struct map places = {.arena = arena};
    size_t first = claims->count;

    EACH(candidate, whole.named)
        best = compare_standing(candidate, best) > 0 ? candidate : best;
    /* A row that names no project is not spread over several. */
    EACH(candidate, whole.named) {
        if (!whole.row->project && !best->shared_folders && compare_standing(candidate, best) == 0
            && !text_equal(candidate->file->package.name.project,
                           best->file->package.name.project)) {
            PUSH(arena, *claims, whole);
            return;
        }
    }

    bool by_platform = best->shared_folders || whole.row->system != SYSTEM_ANY;
    EACH(candidate, whole.named) {
        const char *part = part_of(arena, candidate, by_platform);
        if (compare_standing(candidate, best) == 0 && !map_find(&places, part)) {
            *(size_t *)map_add(&places, part, sizeof(size_t)) = claims->count;
            PUSH(arena, *claims, {.row = whole.row, .declared = whole.declared});
        }
    }
    EACH(candidate, whole.named) {
        const size_t *place = map_find(&places, part_of(arena, candidate, by_platform));
        if (place && claims->items) {
            PUSH(arena, claims->items[*place].named, *candidate);
            claims->items[*place].is_part = claims->count > first + 1;
        }
    }
}

struct claims claims_of_table(struct import *import)
{
    struct claims claims = {0};

    EACH(row, import->table) {
        struct claim whole = claim_all(import, row);
        if (row->filename || row->problem || !whole.named.count)
            PUSH(import->op.arena, claims, whole);
        else
            add_parts(import->op.arena, whole, &claims);
    }
    return claims;
}
