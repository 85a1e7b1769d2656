/* Which file does each row of the table describe? A row is placed only when one answer is left. */
#include "pkg/evidence.h"
#include "pkg/fact_input.h"
#include "pkg/name.h"
#include "pkg/python.h"
#include "registry/import/import_run.h"

/* From worst to best. */
enum agreement {
    AGREEMENT_REFUSED, /* publishing would refuse the row as its declaration */
    AGREEMENT_DOUBTFUL,
    AGREEMENT_FULL,
};

struct candidate {
    struct import_file *file;
    enum agreement agreement;
    size_t shared_folders;
};

struct candidates LIST_OF(struct candidate);

struct claim {
    const struct table_row *row;
    struct facts declared;
    struct candidates named; /* the files that it could mean, whatever their facts */
    bool placed;
};

struct claims LIST_OF(struct claim);

/* The best candidates that no row has yet. */
struct choice {
    const struct candidate *first;
    size_t count;
};

/* How many of the row's folders, from the innermost on, are the file's too. */
static size_t count_shared_folders(const struct table_row *row, const struct import_file *file)
{
    AUTO_ARENA struct arena scratch = {0};
    size_t most = 0;

    EACH_STRING(path, file->paths) {
        struct strings parts = text_split(&scratch, text_lower(&scratch, path), "/");
        size_t shared = 0;
        while (shared < row->folders.count && shared + 1 < parts.count
               && text_equal(row->folders.items[row->folders.count - 1 - shared],
                             parts.items[parts.count - 2 - shared]))
            shared++;
        most = shared > most ? shared : most;
    }
    return most;
}

/* For a row without a file name. A project column "TensorFlow" covers tensorflow-gpu. */
static bool describes(const struct table_row *row, const struct import_file *file)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &file->package.name;
    const char *project = row->project ? name_normalize(&scratch, row->project) : "";
    struct version version, public = version_public(&name->version);
    struct python python;

    if (row->python && python_parse(row->python, &python) && python.version.count > 1
        && !python_admits(&python, name->python, name->abi))
        return false;
    if (row->folders.count)
        return count_shared_folders(row, file) == row->folders.count;
    return row->version && project && text_starts(name->project, project)
           && version_parse(&scratch, row->version, &version)
           && version_compare(&version, version.local ? &name->version : &public) == 0;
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

static struct claim make_claim(struct import *import, const struct table_row *row)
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
            PUSH(arena, claim.named,
                 {file, judge(claim.declared, file), count_shared_folders(row, file)});
    return claim;
}

/* What the binaries say counts before where a file lies. */
static int compare_candidates(const struct candidate *left, const struct candidate *right)
{
    return left->agreement != right->agreement
               ? COMPARE(left->agreement, right->agreement)
               : COMPARE(left->shared_folders, right->shared_folders);
}

static bool is_open(const struct candidate *candidate)
{
    return !candidate->file->row && candidate->agreement != AGREEMENT_REFUSED;
}

static struct choice choose(const struct claim *claim)
{
    struct choice choice = {0};

    EACH(candidate, claim->named) {
        int order = choice.first ? compare_candidates(candidate, choice.first) : 1;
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
        if (other == claim || other->placed)
            continue;
        EACH(candidate, other->named) {
            if (candidate->file != wanted->file || !is_open(candidate))
                continue;
            struct choice choice = choose(other);
            int order = compare_candidates(candidate, wanted);
            if (choice.first && compare_candidates(candidate, choice.first) == 0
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
        if (choice.first && is_open(candidate) && !compare_candidates(candidate, choice.first))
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
    return claim->named.count
               ? "each file of that name belongs to another row; add its file, or remove the row"
               : "the folder has no such file; add it, or remove the row";
}

void import_match(struct import *import)
{
    struct arena *arena = import->op.arena;
    struct claims claims = {0};

    EACH(file, import->files)
        file->facts = file->package.facts;
    EACH(row, import->table)
        PUSH(arena, claims, make_claim(import, row));
    /* Each row that is placed can leave another with one file. */
    for (bool progress = true; progress;) {
        progress = false;
        EACH(claim, claims)
            progress |= place(import, claims, claim);
    }
    EACH(claim, claims) {
        if (claim->placed)
            continue;
        import_tell(import, IMPORT_UNPLACED, "line %zu (%s): %s", claim->row->line,
                    table_row_title(arena, claim->row), explain(arena, claims, claim));
        /* Published without its row, a build could slip past the advisory that covers it. */
        EACH(candidate, claim->named)
            if (!candidate->file->row && !candidate->file->held_by)
                candidate->file->held_by = claim->row->line;
    }
}
