#include "catalog/file_rows.h"

#include "catalog/query.h"

bool file_rows_wanted(struct txn *txn, const char *start, struct wanted_files *files)
{
    AUTO_ROWS struct rows rows = ROWS_OPEN(txn, "wanted_files", TEXT(start));

    return ROWS_COLLECT(rows, *files,
                        {rows_text(&rows, "sha256"), (uint64_t)rows_number(&rows, "size"),
                         rows_text(&rows, "title")});
}

bool file_rows_any_wanted(struct txn *txn, bool *any)
{
    return query_any(txn, "any_wanted_file", NULL, any);
}

bool file_rows_cached(struct txn *txn, const char *start, struct strings *hashes)
{
    return query_strings(txn, "cached_files", ARGUMENTS(TEXT(start)), hashes);
}

bool file_rows_evict_cached(struct txn *txn, size_t *count)
{
    struct strings hashes;

    if (!query_strings(txn, "cached_files_evict", ARGUMENTS(NUMBER(STORAGE_EVICTED)), &hashes))
        return false;
    *count = hashes.count;
    EACH_STRING(sha256, hashes)
        if (!file_rows_forget(txn, sha256))
            return false;
    return true;
}

bool file_rows_forgotten(struct txn *txn, const char *start, struct strings *hashes)
{
    return query_strings(txn, "forgotten_files", ARGUMENTS(TEXT(start)), hashes);
}

bool file_rows_forget(struct txn *txn, const char *sha256)
{
    return QUERY_RUN(txn, "file_forget", TEXT(sha256));
}

bool file_rows_settle(struct txn *txn, const char *sha256)
{
    return QUERY_RUN(txn, "file_settled", TEXT(sha256));
}
