#include "compat/reference.h"

#include <pthread.h>

#include "base/embedded.h"
#include "base/text.h"

static const char *const paths[] = {
    [REFERENCE_GPUS] = "db/reference/gpus.tsv",
    [REFERENCE_AMBIGUOUS_GPUS] = "db/reference/gpus_ambiguous.tsv",
    [REFERENCE_CAPABILITIES] = "db/reference/capabilities.tsv",
    [REFERENCE_CUDA] = "db/reference/cuda.tsv",
    [REFERENCE_CUDNN_EXACT] = "db/reference/cudnn_exact.tsv",
    [REFERENCE_TENSORFLOW] = "db/reference/tensorflow.tsv",
    [REFERENCE_CUDA_LIBRARIES] = "db/reference/cuda_libraries.tsv",
    [REFERENCE_WHEEL_LIBRARIES] = "db/reference/wheel_libraries.tsv",
    [REFERENCE_FAMILIES] = "db/reference/families.tsv",
};

static struct arena arena; /* lives as long as the process */
static struct reference tables[COUNT_OF(paths)];

static void load_table(const char *text, struct reference *table)
{
    struct strings lines = text_split(&arena, text, "\n");
    struct strings columns = text_fields(&arena, lines.items[0], '\t');

    for (size_t line = 1; line < lines.count; line++) {
        struct strings cells = text_fields(&arena, lines.items[line], '\t');
        struct pairs row = {0};
        for (size_t i = 0; i < cells.count && i < columns.count; i++)
            if (*cells.items[i])
                pairs_add(&arena, &row, columns.items[i], cells.items[i]);
        PUSH(&arena, *table, row);
    }
}

static void load_tables(void)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        load_table(embedded_find(paths[i])->text, &tables[i]);
}

const struct reference *reference_table(enum reference_table table)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_tables);
    return &tables[table];
}
