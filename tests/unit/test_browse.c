/* What a search counts and ranks must be what fit_judge says of each build, one at a time. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/digest.h"
#include "catalog/stamp_rows.h"
#include "registry/manage/projects.h"
#include "registry/search/browse.h"
#include "registry/search/ranking.h"
#include "registry/search/search_index.h"
#include "unit.h"

enum { BUILDS = 300, QUERIES = 100 };

struct world {
    struct registry registry;
    struct op op;
    struct txn txn;
    struct judge_context ctx;
    struct builds builds; /* in the table's order */
    unsigned seed;
};

/* One of the choices between bars; NULL for an empty one. */
static const char *pick(struct world *world, const char *choices)
{
    struct strings all = text_fields(world->op.arena, choices, '|');
    const char *chosen = all.items[(size_t)rand_r(&world->seed) % all.count];

    return *chosen ? chosen : NULL;
}

static void add_build(struct world *world, int number)
{
    static const struct pair facts[] = {
        {"accelerator", "cuda|cuda|cuda|none|none|rocm|"},
        {"cuda", "9|9.0|9.2|11.8|12.1|"},
        {"cudnn", "7|7.0|7.1|8.9|"},
        {"brings", "cuda|cudnn|cuda,cudnn||"},
        {"sass", "5.2|5.2,8.6|9.0a|"},
        {"ptx", "5.2|8.0||"},
        {"kernels", "7:sm_52|9:sm_52|3:sm_86 1:sm_52|1:sm_86 3:sm_52|5:compute_52||||"},
        {"glibc", "2.17|2.31|"},
        {"macos", "10.13|"},
        {"simd", "avx|sse4|"},
        {"label.torch", "2.1|2.2|1.10+|||"},
        {"label.cxx11abi", "true|false||"},
        {"torch_requires", ">=2.1|||||"},
        {"torch.imports", "c++|stable||||"},
        {"gfx", "gfx90a|gfx11-generic|"},
        {"rocm", "6.2|7|"},
        {"compiles", "cuda|||"},
        {"without_gpu", "yes|no|"},
        {"choices", "cu118=1:sm_52;rocm6.2=gfx90a;cpu=|||||||"},
        {"built", "2018-08-01|2020-01-31|"}};
    struct arena *arena = world->op.arena;
    struct build build = {.key = digest_sha256(arena, &number, sizeof number),
                          .size = (uint64_t)rand_r(&world->seed),
                          .uploaded = "2019-01-01T00:00:00Z",
                          .yanked = pick(world, "why|||||")};
    const char *name = pick(world, "tensorflow|tensorflow|torch|six"),
               *version = pick(world, "0.4|1.7.0|1.8|1.8.0+cpu|1.10|2.0rc1|2.1.0");
    const char *python =
                   pick(world, "cp36-cp36m|cp310-cp310|1-cp310-cp310|cp38-abi3|py2.py3-none|"),
               *platform = pick(
                   world, "manylinux_2_28_x86_64|linux_aarch64|macosx_10_12_x86_64|win_amd64|any");

    assert_true(filename_parse(
        arena,
        python ? text_format(arena, "%s-%s-%s-%s.whl", name, version, python, platform)
               : text_format(arena, "%s-%s.tar.gz", name, version),
        &build.package.name, world->op.err));
    build.package.requires_python = pick(world, ">=3.8||");
    EACH_OF(fact, facts)
        facts_offer(arena, &build.package.facts,
                    (struct fact){fact->key, pick(world, fact->value), "made up"}, NULL);
    assert_true(projects_admit_upload(&world->op, &world->txn, name, false)
                && build_rows_insert(&world->txn, &build,
                                     &(struct build_origin){"", build.package, {0}, {0}}, NULL, 0));
}

static bool keep_all(void *context, struct arena *scratch, const struct build *build, bool *keep)
{
    (void)context, (void)scratch, (void)build;
    return *keep = true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH);
}

static void end_transaction(void *txn)
{
    txn_end(txn);
}

static struct world *make_world(struct arena *arena, struct error *err)
{
    struct world *world = ARENA_NEW(arena, struct world);
    char *folder = mkdtemp(text_copy(arena, P_tmpdir "/wheelyard-browse-XXXXXX"));

    assert_non_null(folder);
    arena_defer(arena, remove_folder, folder);
    world->op = (struct op){
        .registry = &world->registry, .arena = arena, .err = err, .actor.scope = SCOPE_ADMIN};
    assert_true(registry_open(arena, folder, true, &world->registry, err)
                && judge_context_begin(&world->ctx, &world->op, &world->txn, TXN_WRITE));
    arena_defer(arena, end_transaction, &world->txn);
    world->registry.search_index = search_index_new(arena);
    for (int i = 0; i < BUILDS; i++)
        add_build(world, i);
    assert_true(build_rows_scan(
        &world->txn, &(struct build_scan){.limit = BUILDS, .filter = keep_all}, &world->builds));
    return world;
}

static struct pairs pick_selectors(struct world *world)
{
    static const struct pair selectors[] = {{"cuda", "9|9.2|12.1"},
                                            {"toolkit", "9.0|12.4"},
                                            {"cudnn", "7.1|7.6|8"},
                                            {"cc", "5.2|8.9|5.2,9.0"},
                                            {"gpu", "gtx-970"},
                                            {"driver", "390.30|525.60"},
                                            {"driver_cuda", "9.1|12.0"},
                                            {"accelerator", "cuda|none"},
                                            {"python", "3.6|3.10"},
                                            {"abi", "cp36m"},
                                            {"platform", "linux|macos|manylinux_2_17_x86_64"},
                                            {"arch", "aarch64|x86_64"},
                                            {"glibc", "2.17|2.28"},
                                            {"macos", "10.12"},
                                            {"simd", "sse4"},
                                            {"label.torch", "2.1"},
                                            {"label.cxx11abi", "true"},
                                            {"torch", "2.1|2.1.0+cu118|1.10.0+cpu"},
                                            {"gfx", "gfx90a|gfx1100"},
                                            {"rocm", "6.2"},
                                            {"fit", "yes|jit|partly"}};
    struct pairs picked = {0};

    EACH_OF(selector, selectors)
        if (pick(world, "yes||||||"))
            pairs_add(world->op.arena, &picked, selector->key, pick(world, selector->value));
    if (!pairs_get(picked, "cc") && !pairs_get(picked, "gpu") && !pairs_get(picked, "gfx")
        && pick(world, "yes||"))
        pairs_add(world->op.arena, &picked, "gpu", "none");
    return picked;
}

static struct pairs with(struct world *world, struct pairs parameters, const char *key,
                         const char *value)
{
    parameters = pairs_without(world->op.arena, parameters, text_equal(key, "cc") ? "cc gpu" : key);
    pairs_add(world->op.arena, &parameters, key, value ? value : "");
    return parameters;
}

static struct browse_query parse(struct world *world, struct pairs parameters)
{
    struct browse_query query;

    assert_true(browse_parse_query(&world->op, parameters, &query));
    return query;
}

static struct entry judge(struct world *world, const struct selectors *selectors,
                          const struct build *build)
{
    struct entry entry;

    assert_true(judge_context_judge(&world->ctx, world->op.arena, selectors, build, &entry));
    return entry;
}

static struct entries one_at_a_time(struct world *world, struct browse_query query)
{
    struct specifier versions;
    struct entries passed = {0};

    assert_true(specifier_parse(world->op.arena, query.versions ? query.versions : "", &versions));
    EACH(build, world->builds) {
        if ((query.project && !text_equal(query.project, build->package.name.project))
            || !specifier_admits(&versions, &build->package.name.version))
            continue;
        struct entry entry = judge(world, &query.selectors, build);
        const char *status = entry.offer.alarm ? "unstable" : build->yanked ? "yanked" : "stable";
        if (entry.fit.verdict != VERDICT_NO && (!query.status || text_equal(query.status, status)))
            PUSH(world->op.arena, passed, entry);
    }
    return passed;
}

static struct browse_page table_for(struct world *world, struct pairs parameters)
{
    struct browse_query query = parse(world, parameters);
    struct browse_page page;

    assert_true(browse_table(&world->ctx, &query, &page));
    return page;
}

static void check_choices(struct world *world, struct pairs parameters, const char *key,
                          struct browse_choices choices)
{
    if (!choices.count)
        return;

    const struct browse_choice *choice =
        &choices.items[(size_t)rand_r(&world->seed) % choices.count];
    if (text_equal(key, "project") && *pairs_get(parameters, key) && !choice->chosen)
        parameters = with(world, parameters, "version", NULL);
    assert_int_equal(
        choice->count,
        table_for(world, with(world, with(world, parameters, "limit", "1"), key, choice->value))
            .total);
}

TEST(the_table_and_its_counts_agree_with_each_judgement)
{
    struct world *world = make_world(arena, err);
    size_t shown = 0;

    for (int i = 0; i < QUERIES; i++) {
        struct pairs given = with(world, pick_selectors(world), "limit", "1000");
        given = with(world, given, "project", pick(world, "tensorflow|six|nobody||||"));
        given = with(world, given, "version", pick(world, "1.8|>=1.8|1.*|||||"));
        given = with(world, given, "status", pick(world, "stable|yanked|unstable||||||"));
        struct entries expected = one_at_a_time(world, parse(world, given));
        struct browse_page page = table_for(world, given);
        assert_int_equal(page.total, expected.count);
        EACH(entry, expected)
            assert_int_equal(page.entries.items[entry - expected.items].build->id,
                             entry->build->id);
        shown += page.total;
        check_choices(world, given, "project", page.project);
        check_choices(world, given, "version", page.version);
        check_choices(world, given, "status", page.status);
        check_choices(world, given, "accelerator", page.accelerator);
        check_choices(world, given, "cuda", page.cuda);
        check_choices(world, given, "torch", page.torch);
        check_choices(world, given, "cudnn", page.cudnn);
        check_choices(world, given, "cc", page.cc);
        check_choices(world, given, "python", page.python);
        check_choices(world, given, "platform", page.platform);
        check_choices(world, given, "advisory", page.advisory);
    }
    assert_true(shown > 10 * QUERIES);
}

TEST(pages_in_any_order_hold_each_build_once)
{
    struct world *world = make_world(arena, err);
    struct strings sorts = text_split(arena, BROWSE_SORTS, " ");

    EACH_STRING(sort, sorts) {
        struct pairs given =
            with(world, (struct pairs){0}, "sort", text_format(arena, "-%s", sort));
        struct entries all = table_for(world, with(world, given, "limit", "1000")).entries;
        struct browse_page third =
            table_for(world, with(world, with(world, given, "limit", "7"), "page", "3"));
        assert_int_equal(third.entries.count, 7);
        for (size_t i = 0; i < 7; i++)
            assert_int_equal(third.entries.items[i].build->id, all.items[14 + i].build->id);
        for (size_t i = 1; i < BUILDS; i++) {
            const struct build *before = all.items[i - 1].build, *after = all.items[i].build;
            assert_true(before->id != after->id);
            assert_true(!text_equal(sort, "size") || before->size >= after->size);
            assert_true(
                !text_equal(sort, "version")
                || version_compare(&before->package.name.version, &after->package.name.version)
                       >= 0);
            assert_true(
                !text_equal(sort, "cuda")
                || dotted_compare_padded(dotted_parse(facts_get(before->package.facts, "cuda")),
                                         dotted_parse(facts_get(after->package.facts, "cuda")))
                       >= 0);
        }
    }
}

static size_t count_wheels(struct entries entries)
{
    size_t count = 0;

    EACH(entry, entries)
        count += entry->build->package.name.kind == FILE_WHEEL;
    return count;
}

TEST(each_cell_of_a_grid_leads_to_its_builds)
{
    struct world *world = make_world(arena, err);
    struct strings axes = text_split(arena, "cuda python cc", " ");
    struct pairs given =
        with(world, with(world, (struct pairs){0}, "project", "tensorflow"), "platform", "macos");
    struct browse_query query = parse(world, given);
    struct browse_grid grid;

    EACH_STRING(axis, axes) {
        assert_true(browse_grid(&world->ctx, &query, axis, &grid));
        assert_int_equal(grid.rows.count, 6);
        assert_true(grid.columns.count >= 3);
        EACH(row, grid.rows)
            EACH(column, grid.columns) {
                struct pairs cell = with(world, given, "version", row->version);
                EACH(filter, column->filters)
                    cell = with(world, cell, filter->key, filter->value);
                assert_int_equal(row->cells[column - grid.columns.items].builds,
                                 count_wheels(one_at_a_time(world, parse(world, cell))));
            }
    }
}

static enum verdict best_verdict(struct world *world, struct pairs parameters)
{
    struct entries passed =
        one_at_a_time(world, parse(world, with(world, parameters, "status", "stable")));
    enum verdict best = VERDICT_NO;

    EACH(entry, passed)
        if (entry->build->package.name.kind == FILE_WHEEL && entry->fit.verdict < best)
            best = entry->fit.verdict;
    return best;
}

TEST(a_cell_among_gpus_has_the_best_verdict_and_keeps_it_with_its_driver)
{
    struct world *world = make_world(arena, err);
    struct pairs given = with(world, (struct pairs){0}, "project", "tensorflow");
    struct browse_query query = parse(world, given);
    struct browse_grid grid;
    size_t drivers = 0;

    assert_true(browse_grid(&world->ctx, &query, NULL, &grid));
    given = with(world, with(world, given, "platform", "linux"), "arch", "x86_64");
    EACH(row, grid.rows)
        EACH(column, grid.columns) {
            const struct browse_cell *cell = &row->cells[column - grid.columns.items];
            struct pairs own = with(world, given, "version", row->version);
            EACH(filter, column->filters)
                own = with(world, own, filter->key, filter->value);
            assert_int_equal(best_verdict(world, own),
                             cell->by_status[STATUS_STABLE] ? cell->verdict : VERDICT_NO);
            if (!cell->driver || !cell->by_status[STATUS_STABLE])
                continue;
            assert_int_equal(best_verdict(world, with(world, own, "driver", cell->driver)),
                             cell->verdict);
            drivers++;
        }
    assert_true(drivers > 5);
}

TEST(a_ranking_holds_the_best_that_fit)
{
    struct world *world = make_world(arena, err);

    for (int i = 0; i < QUERIES / 2; i++) {
        struct browse_query query =
            parse(world, with(world, pick_selectors(world), "status", "stable"));
        struct ranking all = {0}, few = {0};
        assert_true(
            ranking_find(&world->ctx,
                         &(struct ranking_query){.machine = &query.selectors, .most = BUILDS}, &all)
            && ranking_find(&world->ctx,
                            &(struct ranking_query){.machine = &query.selectors, .most = 3}, &few));
        assert_int_equal(all.fitting.count, count_wheels(one_at_a_time(world, query)));
        int last = 0;
        EACH(build, all.fitting) {
            struct fit fit = judge(world, &query.selectors, build).fit;
            int place =
                version_is_prerelease(&build->package.name.version) * VERDICT_NO + (int)fit.rank;
            assert_true(place >= last && fit.verdict != VERDICT_NO);
            last = place;
        }
        EACH(build, few.fitting)
            assert_int_equal(build->id, all.fitting.items[build - few.fitting.items].id);
    }
}

TEST(a_search_finds_a_build_by_its_name_or_hash)
{
    struct world *world = make_world(arena, err);

    for (size_t i = 0; i < BUILDS; i += 10) {
        const struct build *build = &world->builds.items[i];
        const char *searches[] = {build->package.name.text, text_slice(arena, build->key, 12)};
        EACH_OF(search, searches) {
            struct browse_page page = table_for(
                world, with(world, with(world, (struct pairs){0}, "limit", "1000"), "q", *search));
            size_t found = 0;
            EACH(entry, page.entries)
                found += entry->build->id == build->id;
            assert_int_equal(found, 1);
            assert_true(page.total < BUILDS / 4);
        }
    }
}

static size_t count_profiles(const struct world *world)
{
    size_t count = 0;

    EACH_OF(list, world->registry.search_index->profiles.groups)
        count += list->count;
    return count;
}

TEST(deleted_builds_leave_no_growing_trace)
{
    struct world *world = make_world(arena, err);

    assert_int_equal(table_for(world, (struct pairs){0}).all, BUILDS);
    /* A night's build may be new in each fact group. */
    size_t most = 2 * (count_profiles(world) + GROUP_COUNT) + SEARCH_INDEX_SPARE_PROFILES;
    assert_true(projects_admit_upload(&world->op, &world->txn, "nightly", false));
    for (size_t night = 0; night < most; night++) {
        struct build build = {.key = digest_sha256(arena, "nightly", 7),
                              .uploaded = "2019-01-01T00:00:00Z"};
        const char *version = text_format(arena, "3.dev%zu", night);
        assert_true(
            filename_parse(arena, text_format(arena, "nightly-%s-py3-none-any.whl", version),
                           &build.package.name, err)
            && build_rows_insert(&world->txn, &build,
                                 &(struct build_origin){"", build.package, {0}, {0}}, NULL, 0));
        struct browse_page page =
            table_for(world, with(world, (struct pairs){0}, "version", version));
        assert_int_equal(page.all, BUILDS + 1);
        assert_int_equal(page.total, 1);
        assert_true(count_profiles(world) < most);
        assert_true(build_rows_forget(&world->txn, page.entries.items[0].build));
    }
}

static const struct search_row *rows_seen(struct world *world, bool sees_private, const char *name)
{
    AUTO_SEARCH_INDEX struct search_index *index = NULL;

    world->op.sees_private = sees_private;
    assert_true(search_index_open(&world->ctx, &index));
    return search_index_find(index, name)->items;
}

TEST(readers_share_the_rows_of_a_project_until_it_changes)
{
    struct world *world = make_world(arena, err);
    const struct search_row *six = rows_seen(world, false, "six"),
                            *torch = rows_seen(world, false, "torch");

    assert_ptr_equal(rows_seen(world, true, "torch"), torch);
    assert_true(stamp_rows_renew(&world->txn, "torch"));

    const struct search_row *fresh = rows_seen(world, true, "torch");
    assert_ptr_not_equal(fresh, torch);
    assert_ptr_equal(rows_seen(world, false, "torch"), fresh);
    assert_ptr_equal(rows_seen(world, false, "six"), six);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_and_its_counts_agree_with_each_judgement),
        cmocka_unit_test(pages_in_any_order_hold_each_build_once),
        cmocka_unit_test(each_cell_of_a_grid_leads_to_its_builds),
        cmocka_unit_test(a_cell_among_gpus_has_the_best_verdict_and_keeps_it_with_its_driver),
        cmocka_unit_test(a_ranking_holds_the_best_that_fit),
        cmocka_unit_test(a_search_finds_a_build_by_its_name_or_hash),
        cmocka_unit_test(deleted_builds_leave_no_growing_trace),
        cmocka_unit_test(readers_share_the_rows_of_a_project_until_it_changes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
