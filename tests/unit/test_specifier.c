/* What is said of intervals must be what trying each release finds. */
#include <stdlib.h>

#include "pkg/specifier.h"
#include "unit.h"

static struct specifier parsed(struct arena *arena, const char *text)
{
    struct specifier specifier;

    assert_true(specifier_parse(arena, text, &specifier));
    return specifier;
}

static void a_series_has_no_last_release(void **state)
{
    AUTO_ARENA struct arena arena = {0};
    const struct {
        const char *specifier, *series;
        bool is_admitted;
    } cases[] = {
        {"==2.16.4", "2.16", true},     {"==2.16.4", "2.16.3", false}, {"==2.99.400", "2", true},
        {">2.16.99", "2.16", true},     {">=19.12", "19", true},       {">=19.12", "18", false},
        {"!=2.16.*", "2.16", false},    {">2.5,<2.5.1", "2.5", false}, {"===2.16.7", "2.16", true},
        {"==2.16.0rc1", "2.16", false}, {">=1!1", "2", false},         {"", "2.16", true},
    };

    (void)state;
    EACH_OF(one, cases) {
        struct specifier specifier = parsed(&arena, one->specifier);
        if (specifier_admits_series(&specifier, dotted_parse(one->series)) != one->is_admitted)
            fail_msg("%s with %s", one->specifier, one->series);
    }
}

static void a_range_within_a_minor_names_it(void **state)
{
    AUTO_ARENA struct arena arena = {0};
    const char *cases[][2] = {{"~=2.99.4", "2.99"}, {">=7.50.9,<7.51", "7.50"}, {">=2.40,<3", NULL},
                              {">3,<2", NULL},      {">=2.6,<=2.7", NULL},      {"", NULL}};

    (void)state;
    EACH_OF(one, cases) {
        struct specifier specifier = parsed(&arena, (*one)[0]);
        if (!text_equal(dotted_text(&arena, specifier_only_minor(&specifier)), (*one)[1]))
            fail_msg("%s", (*one)[0]);
    }
}

static const char *any_clause(struct arena *arena, unsigned *seed)
{
    const char *signs[] = {"==", "!=", "!=", "<", "<=", ">", ">=", "~="},
               *ends[] = {"", "", ".*", "rc1", ".post1", ".dev1"};
    const char *text =
        text_format(arena, "%s%d", signs[(size_t)rand_r(seed) % COUNT_OF(signs)], rand_r(seed) % 3);

    for (int parts = rand_r(seed) % 4; parts--;)
        text = text_format(arena, "%s.%d", text, rand_r(seed) % 3);
    return text_format(arena, "%s%s", text, ends[(size_t)rand_r(seed) % COUNT_OF(ends)]);
}

static const char *first_by_trying(struct arena *arena, const struct specifier *specifier, int from)
{
    for (int at = from; at < 64; at++) {
        const char *text = text_format(arena, "%d.%d.%d", at / 16, at / 4 % 4, at % 4);
        struct version version;
        assert_true(version_parse(arena, text, &version));
        if (specifier_admits(specifier, &version))
            return text;
    }
    return NULL;
}

static void the_first_release_is_the_one_that_trying_finds(void **state)
{
    unsigned seed = 1;

    (void)state;
    for (int tried = 0; tried < 2000;) {
        AUTO_ARENA struct arena arena = {0};
        const char *text = "";
        struct specifier specifier;
        for (int clauses = 1 + rand_r(&seed) % 3; clauses--;)
            text = text_format(&arena, "%s,%s", text, any_clause(&arena, &seed));
        if (!specifier_parse(&arena, text, &specifier))
            continue;
        tried++;

        int from = rand_r(&seed) % 48;
        struct dotted found = specifier_first_release(
            &specifier, (struct dotted){3, {from / 16, from / 4 % 4, from % 4}});
        if (!text_equal(dotted_text(&arena, found), first_by_trying(&arena, &specifier, from)))
            fail_msg("%s from %d", text, from);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_series_has_no_last_release),
        cmocka_unit_test(a_range_within_a_minor_names_it),
        cmocka_unit_test(the_first_release_is_the_one_that_trying_finds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
