#include "registry/core/stock.h"

#include <pthread.h>
#include <utlist.h>

#include "catalog/stamp_rows.h"
#include "catalog/upstream_file_rows.h"

enum { MOST_BYTES = 24 * MIB, MOST_STOCKS = 256, MOST_KINDS = 8, LONGEST_LINE = 640 };

struct stock {
    struct arena arena; /* owns the stock itself too */
    struct stocks *stocks;
    const char *key; /* its project, and how it was seen */
    int64_t stamp;
    struct builds builds;
    _Atomic(const char *) *lines; /* for each build and form; or NULL */
    struct {
        unsigned kind;
        struct classes classes;
    } kinds[MOST_KINDS];
    size_t kind_count, size;
    _Atomic int holders;
    struct stock *prev, *next;
};

struct stocks {
    pthread_mutex_t lock;
    struct stock *list; /* the longest unused first */
    size_t count, size;
    pthread_mutex_t long_turn;
};

static void let_go(void *object)
{
    struct stock *stock = object;

    if (--stock->holders == 0) {
        struct arena own = stock->arena;
        arena_release(&own);
    }
}

static void drop(struct stocks *stocks, struct stock *stock)
{
    DL_DELETE(stocks->list, stock);
    stocks->count--;
    stocks->size -= stock->size;
    let_go(stock);
}

static void drop_all(void *object)
{
    struct stocks *stocks = object;

    while (stocks->list)
        drop(stocks, stocks->list); /* NOLINT(clang-analyzer-unix.Malloc) */
}

struct stocks *stocks_new(struct arena *arena)
{
    struct stocks *stocks = ARENA_NEW(arena, struct stocks);

    *stocks = (struct stocks){PTHREAD_MUTEX_INITIALIZER,
                              .long_turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    arena_defer(arena, drop_all, stocks);
    return stocks;
}

static struct stock *find(const struct stocks *stocks, const char *key)
{
    struct stock *stock = stocks->list;

    while (stock && !text_equal(stock->key, key))
        stock = stock->next;
    return stock;
}

static struct stock *recall(struct stocks *stocks, const char *key, int64_t stamp)
{
    pthread_mutex_lock(&stocks->lock);
    struct stock *stock = find(stocks, key);
    stock = stock && stock->stamp == stamp ? stock : NULL;
    if (stock) {
        stock->holders++;
        DL_DELETE(stocks->list, stock);
        DL_APPEND(stocks->list, stock);
    }
    pthread_mutex_unlock(&stocks->lock);
    return stock;
}

static void keep(struct stocks *stocks, struct stock *stock)
{
    pthread_mutex_lock(&stocks->lock);
    struct stock *older = find(stocks, stock->key);
    if (older)
        drop(stocks, older);
    while (stocks->list
           && (stocks->count == MOST_STOCKS || stocks->size + stock->size > MOST_BYTES))
        drop(stocks, stocks->list);
    stock->holders++;
    stocks->count++;
    stocks->size += stock->size;
    DL_APPEND(stocks->list, stock);
    pthread_mutex_unlock(&stocks->lock);
}

static bool read_stock(struct txn txn, const char *project, struct stock model,
                       struct stock **stock)
{
    txn.arena = &model.arena;
    *stock = ARENA_NEW(txn.arena, struct stock);
    model.key = text_copy(txn.arena, model.key);

    bool was_read = build_rows_shared(&txn, project, &model.builds);
    size_t lines = model.builds.count * STOCK_FORMS;
    model.size = arena_size(txn.arena) + model.builds.count * MOST_KINDS * sizeof(uint32_t);
    /* A long page keeps its builds at least. */
    if (model.size + lines * LONGEST_LINE <= MOST_BYTES) {
        model.lines = arena_alloc(txn.arena, lines * sizeof *model.lines);
        model.size += lines * LONGEST_LINE;
    }
    **stock = model;
    if (was_read && model.stamp && model.size <= MOST_BYTES)
        keep(model.stocks, *stock);
    return was_read;
}

bool stock_take(struct stocks *stocks, struct txn *txn, const char *project, struct stock **stock,
                struct builds *builds)
{
    struct sight sight = txn_sight(txn);
    const char *key = text_format(txn->arena, "%s %d %d %d", project, sight.hides_private,
                                  sight.hides_from, sight.stage != NULL);
    int64_t stamp;

    if (!stamp_rows_of_project(txn, project, &stamp))
        return false;
    *stock = recall(stocks, key, stamp);

    bool is_there =
        *stock
        || read_stock(*txn, project,
                      (struct stock){.stocks = stocks, .key = key, .stamp = stamp, .holders = 1},
                      stock);
    arena_defer(txn->arena, let_go, *stock);
    *builds = (*stock)->builds;
    return is_there;
}

static void end_turn(void *stocks)
{
    pthread_mutex_unlock(&((struct stocks *)stocks)->long_turn);
}

bool stock_take_turn(struct stocks *stocks, struct txn *txn, const struct project *project)
{
    enum { LONG_LIST = 5000 };
    struct name_range range = {project->upstream, project->name, "", NAME_RANGE_END};

    if (project->is_hosted)
        return true;
    if (!upstream_file_rows_narrow(txn, &range, LONG_LIST))
        return false;
    if (!text_equal(range.high, NAME_RANGE_END)) {
        pthread_mutex_lock(&stocks->long_turn);
        arena_defer(txn->arena, end_turn, stocks);
    }
    return true;
}

static const struct classes *find_classes(const struct stock *stock, unsigned kind)
{
    for (size_t i = 0; i < stock->kind_count; i++)
        if (stock->kinds[i].kind == kind)
            return &stock->kinds[i].classes;
    return NULL;
}

static bool owns(const struct stock *stock, struct builds builds)
{
    return stock && stock->builds.items == builds.items && stock->builds.count == builds.count;
}

bool stock_recall_classes(struct stock *stock, struct builds builds, unsigned kind,
                          struct classes *classes)
{
    if (!owns(stock, builds))
        return false;
    pthread_mutex_lock(&stock->stocks->lock);
    const struct classes *found = find_classes(stock, kind);
    pthread_mutex_unlock(&stock->stocks->lock);
    if (found)
        *classes = *found;
    return found;
}

void stock_keep_classes(struct stock *stock, struct builds builds, unsigned kind,
                        struct classes classes)
{
    size_t size = builds.count * sizeof *classes.of_build,
           items_size = classes.count * sizeof *classes.items;

    if (!owns(stock, builds))
        return;
    pthread_mutex_lock(&stock->stocks->lock);
    if (stock->kind_count < MOST_KINDS && !find_classes(stock, kind)) {
        classes.of_build = memcpy(arena_alloc(&stock->arena, size), classes.of_build, size);
        classes.items = memcpy(arena_alloc(&stock->arena, items_size), classes.items, items_size);
        stock->kinds[stock->kind_count].kind = kind;
        stock->kinds[stock->kind_count++].classes = classes;
    }
    pthread_mutex_unlock(&stock->stocks->lock);
}

static _Atomic(const char *) *line_of(const struct stock *stock, const struct build *build,
                                      enum stock_form form)
{
    size_t place = stock ? ((uintptr_t)build - (uintptr_t)stock->builds.items) / sizeof *build : 0;

    return stock && stock->lines && place < stock->builds.count
               ? &stock->lines[place * STOCK_FORMS + form]
               : NULL;
}

const char *stock_recall_line(const struct stock *stock, const struct build *build,
                              enum stock_form form)
{
    _Atomic(const char *) *line = line_of(stock, build, form);

    return line ? *line : NULL;
}

void stock_keep_line(struct stock *stock, const struct build *build, enum stock_form form,
                     const char *line)
{
    _Atomic(const char *) *kept = line_of(stock, build, form);

    if (!kept || strlen(line) >= LONGEST_LINE)
        return;
    pthread_mutex_lock(&stock->stocks->lock);
    if (!*kept)
        *kept = text_copy(&stock->arena, line);
    pthread_mutex_unlock(&stock->stocks->lock);
}
