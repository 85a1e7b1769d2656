#include "catalog/fact_rows.h"

#include "catalog/query.h"

static struct pairs rows_for(struct arena *arena, const struct package *package)
{
    struct pairs rows = {0};

    EACH(fact, package->facts) {
        if (!fact_kind_of(fact->key)->is_indexed)
            continue;
        EACH_PIECE(value, arena, fact->value, ",")
            pairs_add(arena, &rows, fact->key, value);
    }
    EACH_STRING(tag, package->name.python)
        pairs_add(arena, &rows, "python", tag);
    EACH_STRING(tag, package->name.abi)
        pairs_add(arena, &rows, "abi", tag);
    return rows;
}

bool fact_rows_insert(struct txn *txn, int64_t build, const struct package *package)
{
    struct pairs rows = rows_for(txn->arena, package);

    EACH(row, rows)
        if (!QUERY_RUN(txn, "build_fact_insert", NUMBER(build), TEXT(row->key), TEXT(row->value)))
            return false;
    return true;
}

bool fact_rows_clear(struct txn *txn, int64_t build)
{
    return QUERY_RUN(txn, "build_facts_clear", NUMBER(build));
}

/* A package that cannot be read is told of elsewhere. */
static bool agrees(struct rows row)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings expected = {0};
    struct package package;
    size_t size;

    row.arena = &scratch;
    const char *packed = rows_bytes(&row, "package", &size), *indexed = rows_text(&row, "indexed");
    if (!package_unpack(&scratch, packed, size, &package, ERROR_IGNORED))
        return true;

    struct strings found = text_split(&scratch, indexed ? indexed : "", " ");
    struct pairs rows = rows_for(&scratch, &package);
    EACH(pair, rows)
        strings_add(&scratch, &expected, text_format(&scratch, "%s=%s", pair->key, pair->value));
    strings_sort(expected);
    strings_sort(found);
    return strings_equal(expected, found);
}

bool fact_rows_wrong(struct txn *txn, struct strings *hashes)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "builds_with_indexed_facts", NULL);

    *hashes = (struct strings){0};
    while (rows_next(&rows))
        if (!agrees(rows))
            PUSH(txn->arena, *hashes, rows_text(&rows, "sha256"));
    return !rows.failed;
}

bool fact_rows_gpus_in_use(struct txn *txn, struct pairs *uses, bool *has_cpu_builds)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "gpu_facts_in_use", NULL);

    *uses = (struct pairs){0};
    while (rows_next(&rows))
        pairs_add(txn->arena, uses, rows_text(&rows, "cuda"), rows_text(&rows, "capabilities"));
    return !rows.failed && query_any(txn, "any_cpu_build", NULL, has_cpu_builds);
}
