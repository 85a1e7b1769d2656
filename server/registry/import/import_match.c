/* Which file does each row of the table describe? A row is placed only when one answer is left. */
#include "pkg/evidence.h"
#include "pkg/torch.h"
#include "registry/import/import_claims.h"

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
                && claims_shared_folders(older->folders, candidate->file))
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

    EACH(file, import->files)
        file->facts = file->package.facts;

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
