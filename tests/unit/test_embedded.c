/* The templates and the SQL that the program carries. */
#include "unit.h"

#include "base/message.h"
#include "catalog/connection.h"
#include "render/markdown.h"
#include "render/template.h"

static const char *render(struct arena *arena, const char *source)
{
    static const char data[] =
        "{\"text\": \"<a href='x'>\\\"&\", \"n\": 7, \"none\": null, \"empty\": [],"
        "\"big\": 1002030, \"zero\": 0, \"word\": \"l\","
        "\"list\": [{\"n\": 1, \"count\": 1}, {\"count\": 2}], \"deep\": {\"words\": [\"a\", "
        "\"b\"]}}";
    struct pair sources[] = {{"page", source},
                             {"part", "({{n}})"},
                             {"loop", "{{>loop}}"},
                             {"en:hello", "Hello {{n}}"},
                             {"en:size.l", "large"},
                             {"en:things", "{{count}} things"},
                             {"en:things.one", "one thing"}};
    struct templates *templates;
    struct error err;
    const char *html;

    return templates_parse(arena, (struct pairs){sources, COUNT_OF(sources)}, &templates, &err)
                   && templates_render(arena, templates, "page",
                                       json_keep(arena, json_loads(data, 0, NULL)), &html, &err)
               ? html
               : NULL;
}

TEST(templates_escape_and_are_strict)
{
    static const struct pair cases[] = {
        {"{{text}}", "&lt;a href=&#39;x&#39;&gt;&quot;&amp;"},
        {"{{#list}}\n{{>part}}{{/list}}\n", "(1)(7)"},
        {"{{#deep.words}}{{.}},{{/deep.words}}", "a,b,"},
        {"[{{none}}{{#none}}x{{/none}}{{^empty}}y{{/empty}}{{^n}}z{{/n}}]", "[y]"},
        {"{{,big}} {{,n}}{{#zero}}x{{/zero}}", "1,002,030 7"},
        {"{{:hello}} {{:size.*word}}", "Hello 7 large"},
        {"{{#list}}{{:things}} {{/list}}", "one thing 2 things "},
        {"{{:absent}}", NULL},
        {"{{:size.*n}}", NULL},
        {"{{typo}}", NULL},
        {"{{#typo}}{{/typo}}", NULL},
        {"{{{text}}}", NULL},
        {"{{list}}", NULL},
        {"{{#n}}", NULL},
        {"{{/n}}", NULL},
        {"{{n", NULL},
        {"{{>missing}}", NULL},
        {"{{>loop}}", NULL},
    };

    EACH_OF(given, cases)
        expect_text(given->key, render(arena, given->key), given->value);
}

static const char *as_html(struct arena *arena, const char *markdown)
{
    struct buffer out = {.arena = arena};

    markdown_render(&out, markdown);
    return text_trim(arena, buffer_text(&out));
}

TEST(markdown_keeps_only_harmless_markup)
{
    static const struct pair cases[] = {
        {"# A\n##### B", "<h3>A</h3>\n<h6>B</h6>"},
        {"<b>x</b>", "<p>&lt;b&gt;x&lt;/b&gt;</p>"},
        {"[a](HTTPS://x/)", "<p><a href=\"HTTPS://x/\" rel=\"nofollow ugc noreferrer\">a</a></p>"},
        {"[a](javascript&colon;x \"t\")", "<p><a>a</a></p>"},
        {"[a](/builds/)", "<p><a>a</a></p>"},
        {"![a \"b\"](https://x/y.png 't')", "<p>a &quot;b&quot;</p>"},
    };
    struct buffer wide = {.arena = arena}, repeating = {.arena = arena};

    EACH_OF(given, cases)
        expect_text(given->key, as_html(arena, given->key), given->value);

    for (int line = 0; line < 2; line++)
        for (int column = 0; column < 1000; column++)
            buffer_add(&wide, column < 999 ? "-|" : "-\n");
    buffer_format(&repeating, "[r]: https://x/%020000d\n\n", 0);
    for (int i = 0; i < 10000; i++) {
        buffer_add(&wide, "x\n");
        buffer_add(&repeating, "[r] ");
    }
    assert_true(strlen(as_html(arena, wide.data)) <= wide.size);
    assert_true(strlen(as_html(arena, repeating.data)) <= repeating.size);
}

TEST(messages_are_worded_last_and_text_stays_text)
{
    const char *inner = SAID("part.toolkit"), *deep = inner;
    const struct pair cases[] = {
        {"plain {1} text", "plain {1} text"},
        {SAY(arena, "cause.cuda-library", "{2}", inner),
         "The loader does not find {2}, which is part of the CUDA toolkit."},
        {SAY(arena, "source.linked", "a\0021:b", inner), "a\0021:b, linked by \1part.toolkit"},
        {SAY(arena, "join.or", "a", NULL, SAY(arena, "join.and", inner, "c")),
         "a or the CUDA toolkit and c"},
        {SAID("source.local") "\2:cu121", "local version +cu121"},
        {SAID("source.linked") "\00299:cut", "cut, linked by "},
    };

    EACH_OF(given, cases)
        expect_text(given->value, message_words(arena, NULL, given->key), given->value);
    expect_text("zh", message_words(arena, "zh", SAY(arena, "source.linked", "a", "b")),
                "b 链接的 a");
    assert_true(message_is(cases[4].key, "source.local") && !message_is(cases[4].key, "source"));
    for (int depth = 0; depth < 100; depth++)
        deep = SAY(arena, "join.or", deep);
    expect_text("deep", message_words(arena, NULL, deep), "join.or");
}

TEST(every_query_prepares_against_the_schema)
{
    struct pairs queries = connection_load_queries(arena);
    struct strings names = {0};
    struct source source = {{.path = ":memory:"}, queries, .may_create = true};
    struct connection connection = {0};

    assert_true(connection_open(&connection, &source, err) && connection_migrate(&connection, err));
    EACH(query, queries) {
        if (!connection_statement(&connection, query->key, err))
            fail_msg("%s: %s", query->key, err->message);
        strings_add(arena, &names, query->key);
    }
    connection_close(&connection);
    assert_true(queries.count > 20);
    assert_int_equal(names.count, queries.count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(templates_escape_and_are_strict),
        cmocka_unit_test(markdown_keeps_only_harmless_markup),
        cmocka_unit_test(messages_are_worded_last_and_text_stays_text),
        cmocka_unit_test(every_query_prepares_against_the_schema)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
