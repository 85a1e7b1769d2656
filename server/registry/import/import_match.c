/* Which file does each row of the table describe? A row is placed only when one answer is left. */
#include "base/map.h"
#include "pkg/evidence.h"
#include "pkg/fact_input.h"
#include "pkg/name.h"
#include "pkg/python.h"
#include "pkg/torch.h"
#include "registry/import/import_run.h"

/* From worst to best. */
enum agreement {
    AGREEMENT_REFUSED, /* publishing would refuse the row, or the file's folder denies it */
    AGREEMENT_DOUBTFUL,
    AGREEMENT_FULL,
};

struct candidate {
    struct import_file *file;
    enum agreement agreement;
    size_t shared_folders;
    int folder_facts; /* those of the row that the names of its folders repeat, less those denied */
    const char *folder_denies; /* the key of one that rules the file out; or NULL */
};

struct candidates LIST_OF(struct candidate);

/* Is for one file. A row that covers several versions, Pythons or platforms makes one for each. */
struct claim {
    const struct table_row *row;
    struct facts declared;
    struct candidates named; /* the files that it could mean, whatever their facts */
    bool is_part;            /* its row makes others */
    bool placed;
};

struct claims LIST_OF(struct claim);

/* How many of the folders, from the innermost on, are the file's too. */
static size_t shared_folders_of(struct strings folders, const struct import_file *file)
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

    return shared_folders_of(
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
static int compare_status(const struct candidate *left, const struct candidate *right)
{
    return left->agreement != right->agreement
               ? COMPARE(left->agreement, right->agreement)
               : COMPARE(left->shared_folders, right->shared_folders);
}

/* Above 0 if the left suits its row better. */
static int candidates_compare(const struct candidate *left, const struct candidate *right)
{
    int order = compare_status(left, right);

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
        best = compare_status(candidate, best) > 0 ? candidate : best;
    /* A row that names no project is not spread over several. */
    EACH(candidate, whole.named) {
        if (!whole.row->project && !best->shared_folders && compare_status(candidate, best) == 0
            && !text_equal(candidate->file->package.name.project,
                           best->file->package.name.project)) {
            PUSH(arena, *claims, whole);
            return;
        }
    }

    bool by_platform = best->shared_folders || whole.row->system != SYSTEM_ANY;
    EACH(candidate, whole.named) {
        const char *part = part_of(arena, candidate, by_platform);
        if (compare_status(candidate, best) == 0 && !map_find(&places, part)) {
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

static struct claims claims_of_table(struct import *import)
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

/* The best candidates that no row has yet. */
struct choice {
    const struct candidate *first;
    size_t count;
};

static bool is_open(const struct candidate *candidate)
{
    return !candidate->file->row && candidate->agreement != AGREEMENT_REFUSED;
}

static struct choice choose(const struct claim *claim)
{
    struct choice choice = {0};

    EACH(candidate, claim->named) {
        int order = choice.first ? candidates_compare(candidate, choice.first) : 1;
        if (is_open(candidate) && order > 0)
            choice = (struct choice){candidate, 1};
        else if (is_open(candidate) && order == 0)
            choice.count++;
    }
    return choice;
}

/* Another unplaced row that suits the file better, or as well and has no other file; or NULL. */
static const struct claim *find_rival(struct claims claims, const struct claim *claim,
                                      const struct candidate *wanted)
{
    EACH(other, claims) {
        /* A row for one file prevails over a row for many. */
        if (other == claim || other->placed || (other->is_part && !claim->is_part))
            continue;
        EACH(candidate, other->named) {
            if (candidate->file != wanted->file || !is_open(candidate))
                continue;
            struct choice choice = choose(other);
            int order = candidates_compare(candidate, wanted);
            if (choice.first && candidates_compare(candidate, choice.first) == 0
                && (order > 0 || (order == 0 && choice.count == 1)))
                return other;
        }
    }
    return NULL;
}

static bool place(struct import *import, struct claims claims, struct claim *claim)
{
    struct choice choice = choose(claim);

    if (claim->placed || claim->row->problem || choice.count != 1
        || find_rival(claims, claim, choice.first))
        return false;
    struct import_file *file = choice.first->file;
    struct evidence evidence = {.read = file->package.facts, .declared = claim->declared};
    file->row = claim->row;
    /* In a table of torch itself, that column is only its version. */
    file->fields = text_equal(file->package.name.project, TORCH_PROJECT)
                       ? pairs_without(import->op.arena, claim->row->fields, "label.torch")
                       : claim->row->fields;
    file->facts = evidence_settle(import->op.arena, &evidence, NULL);
    claim->placed = true;
    return true;
}

static const char *explain(struct arena *arena, struct claims claims, const struct claim *claim)
{
    struct choice choice = choose(claim);
    const struct claim *rival = choice.count == 1 ? find_rival(claims, claim, choice.first) : NULL;
    struct strings paths = {0};
    struct error err;

    if (claim->row->problem)
        return claim->row->problem;
    if (rival)
        return text_format(arena, "it and line %zu both match %s; correct or remove one of them",
                           rival->row->line, choice.first->file->paths.items[0]);
    EACH(candidate, claim->named)
        if (choice.first && is_open(candidate) && !candidates_compare(candidate, choice.first))
            PUSH(arena, paths, candidate->file->paths.items[0]);
    if (paths.count)
        return text_format(arena,
                           "it matches %s, and their binaries do not tell which is meant; write "
                           "the file's folder before its name in the row",
                           strings_join(arena, paths, " and "));
    EACH(candidate, claim->named)
        if (!candidate->file->row
            && !evidence_check(candidate->file->package.facts, claim->declared, &err))
            return text_format(arena, "for %s, %s", candidate->file->paths.items[0], err.message);
    EACH(candidate, claim->named)
        if (!candidate->file->row && candidate->folder_denies)
            return text_format(arena,
                               "the folder of %s names another %s; correct the row, or write the "
                               "file's folder before its name in the row",
                               candidate->file->paths.items[0], candidate->folder_denies);
    return claim->named.count
               ? "each file of that name belongs to another row; add its file, or remove the row"
               : "the folder has no such file; add it, or remove the row";
}

static void mark_superseded(const struct claim *claim)
{
    EACH(older, claim->row->superseded)
        EACH(candidate, claim->named)
            if (!candidate->file->row && text_equal(older->name, claim->row->filename)
                && shared_folders_of(older->folders, candidate->file))
                candidate->file->superseded_at = claim->row->line;
}

/* Other rows took all the files of this part, and its own row has found others. */
static bool is_spare(struct claims claims, const struct claim *claim)
{
    EACH(candidate, claim->named)
        if (!candidate->file->row)
            return false;
    EACH(other, claims)
        if (other->row == claim->row && other->placed)
            return true;
    return false;
}

bool import_match(struct import *import)
{
    struct arena *arena = import->op.arena;
    struct claims claims = claims_of_table(import);
    bool has_placed = false;

    /* Each row that is placed can leave another with one file. */
    for (bool progress = true; progress;) {
        progress = false;
        EACH(claim, claims)
            progress |= place(import, claims, claim);
    }
    EACH(claim, claims) {
        has_placed |= claim->placed;
        if (claim->placed)
            mark_superseded(claim);
        if (claim->placed || is_spare(claims, claim))
            continue;
        import_tell(import, IMPORT_UNPLACED, "line %zu (%s): %s", claim->row->line,
                    table_row_title(arena, claim->row), explain(arena, claims, claim));
        /* Published without its row, a build could slip past the advisory that covers it. */
        EACH(candidate, claim->named)
            if (!candidate->file->row && !candidate->file->held_by)
                candidate->file->held_by = claim->row->line;
    }
    return has_placed;
}
