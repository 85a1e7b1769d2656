/* Tables, build configurations, locks and URLs, as people write and save them. */
#include "base/buffer.h"
#include "client/link.h"
#include "formats/build_config.h"
#include "formats/grid.h"
#include "formats/lockfile.h"
#include "formats/saved_text.h"
#include "formats/table.h"
#include "pkg/fact_input.h"
#include "unit.h"

#define WHEEL "demo-1.0-py3-none-any.whl"
#define OTHER "demo-2.0-py3-none-any.whl"
#define HASH "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

/* An input, and the result. One that starts with "!" is a part of the refusal. */
typedef const char *const text_case[2];

static void expect(const text_case *example, const char *result)
{
    const char *expected = (*example)[1];

    if (*expected != '!' || *result != '!' || !strstr(result, expected + 1))
        expect_text((*example)[0], result, expected);
}

static const char *refusal(struct arena *arena, const char *message)
{
    return text_format(arena, "!%s", message);
}

/* In order, and without what goes without saying. */
static const char *declared(struct arena *arena, struct pairs fields)
{
    struct strings shown = {0};
    struct facts facts;
    struct error err;

    assert_true(fact_input_declaration(arena, fields, &facts, &err));
    EACH(fact, facts)
        if (*fact->value && !(text_equal(fact->value, "cuda") && facts.count > 1))
            PUSH(arena, shown, text_format(arena, "%s=%s", fact->key, fact->value));
    strings_sort(shown);
    return strings_join(arena, shown, " ");
}

static const char *read_table(struct arena *arena, const char *text, bool with_titles)
{
    struct strings rows = {0};
    struct table table;
    struct error err;

    if (!table_parse(arena, saved_text_plain(arena, text), (struct strings){0}, &table, &err))
        return refusal(arena, err.message);
    EACH(row, table) {
        if (row->problem)
            return refusal(arena, text_format(arena, "line %zu: %s", row->line, row->problem));
        if (with_titles)
            PUSH(arena, rows, table_row_title(arena, row));
        PUSH(arena, rows, declared(arena, row->fields));
    }
    return strings_join(arena, rows, " ");
}

TEST(tables_of_every_shape)
{
    static const char one[] = WHEEL " cuda=9.0", two[] = WHEEL " cuda=9.0 " OTHER " cuda=9.2";
    static text_case cases[] = {
        {"File,CUDA\n" WHEEL ",9.0", one},
        {"\uFEFFsep=;\r\nOur builds;\r\n;\r\nFile;CUDA\r\n" WHEEL ";9,0\r\nTotal;9\r\n", one},
        {"# by me\nCUDA_Version\tWheel name\t\t\n=\"9.0\"\t" WHEEL "\t\t\n", one},
        {"File | CUDA\n" WHEEL " | 9.0\n", one},
        {"文件名,CUDA版本\n" WHEEL ",９．０\n", one},
        {"File,Notes,CUDA\ndemo-1.0-py3-none-any,\"two\nlines, \"\"quoted\"\"\",9.0\n", one},
        {"File,CUDA\n" WHEEL ",9.0\n\nCUDA,File\n9.2," OTHER "\n9.0," WHEEL, two},
        {"> |File|CUDA|\n> |-|-|\n> |`" WHEEL "`|**9.0**|\n", one},
        {"|Builds||\n|-|-|\n|File|CUDA|\n|" WHEEL " (80 MB)|\033[1m9.0\033[0m|\n", one},
        {"|Get|CUDA|\n|-|-|\n|[here][1]|9.0|\n\n[1]: https://example.org/" WHEEL "?raw=1\n", one},
        {"|Get|CUDA|\n|-|-|\n|<a href=\"dist/" WHEEL "\">here</a>|9.0&nbsp;|\n", one},
        {"|File|CUDA|\n|-|-|\n|" WHEEL "|9.0|\n<!--\n|x|1|\n-->\n\n|" OTHER "|9.2|\n", two},
        {"```\n|File|CUDA|\n|-|-|\n|" OTHER "|9.2|\n```\nFile|CUDA\n-|-\n" WHEEL "|9.0", one},
        {"GPU|Compute Capability\n-|-\nGTX 970|5.2\n\nFile|CUDA\n-|-\n" WHEEL "|9.0", one},
        {"Path,HW,SIMD\nnew/cpu,CPU,AVX2", "new/cpu accelerator=none simd=avx2"},
        {"Demo,Python,CUDA\n1.0,3.6,9.0", "demo 1.0 for Python 3.6 cuda=9.0"},
        {"File,CC,Date\n" WHEEL ",3.0,3.5,2018-08-01", "!line 2: it has more cells"},
        {"File,CUDA\n\n\"" WHEEL ",9.0", "!line 3 opens a quote"},
        {"File,CUDA\n,9.0", "!line 2: it names no file"},
        {"File,Link,CUDA\n" WHEEL "," OTHER ",9.0",
         "demo-1.0-py3-none-any.whl cuda=9.0 demo-2.0-py3-none-any.whl cuda=9.0"},
        {WHEEL ",9.0", "!needs a header"},
        {"File,CUDA\n", "!no table of builds"},
        {"", "!no table of builds"},
    };

    EACH_OF(example, cases)
        expect(example, read_table(arena, (*example)[0], true));
}

TEST(tables_are_bounded)
{
    struct buffer rows = {.arena = arena}, empty = {.arena = arena}, wide = {.arena = arena};

    for (int i = 0; i <= GRID_MAX_ROWS; i++) {
        buffer_add(&rows, "File,CUDA\n");
        buffer_add(&empty, i ? ",\n" : "File,CUDA\n" WHEEL ",9.0\n");
        buffer_add(&wide, i ? ",x" : "File,CUDA\n");
    }
    assert_non_null(strstr(read_table(arena, buffer_text(&rows), false), "rows; split it"));
    assert_non_null(strstr(read_table(arena, buffer_text(&wide), false), "columns; remove some"));
    assert_string_equal(read_table(arena, buffer_text(&empty), false), "cuda=9.0");
}

/* A heading, then the cell of each row. */
TEST(cells_in_every_spelling)
{
    static text_case cases[] = {
        {"CUDA|cu118", "cuda=11.8"},
        {"CUDA|v9.2.148 (unstable)", "cuda=9.2"},
        {"CUDA|CUDA 9.0 + cuDNN 7", "cuda=9.0 cudnn=7"},
        {"CUDA|No", "accelerator=none"},
        {"CUDA|n/a", ""},
        {"CUDA|9.0, 9.2", "!must be one version"},
        {"CUDA|nine", "!cuda is 'nine'"},
        {"CUDA / cuDNN|11.7.0_516.01/8.4.0.27", "cuda=11.7 cudnn=8.4"},
        {"CUDA / cuDNN|-/7", "cudnn=7"},
        {"cuDNN/CUDA|7.1/9.2", "cuda=9.2 cudnn=7.1"},
        {"CUDA (cuDNN)|9.2 (7.1)", "cuda=9.2 cudnn=7.1"},
        {"SM|3.0 / 3.5 and 8.6 + PTX", "ptx=8.6 sass=3.0,3.5,8.6"},
        {"SM|3.0，3.5、5.2", "sass=3.0,3.5,5.2"},
        {"SM|52,61", "sass=5.2,6.1"},
        {"SM|7", "sass=7.0"},
        {"SM|3.0-6.1", ""},
        {"PyTorch|≥ 2.9", "label.torch=2.9+"},
        {"PyTorch|2.5, 2.6", "!must be one version"},
        {"ROCm|6,2", "accelerator=rocm rocm=6.2"},
        {"Notes|Python 3.6/Compute 3.0,3.5", "sass=3.0,3.5"},
        {"Notes|Python 3.6, does not run on sm_30", ""},
        {"Support|SSE4.2, AVX2, AVX, FMA", "simd=avx2"},
        {"Support|no AVX", ""},
        {"AVX2|✔", "simd=avx2"},
        {"AVX2|:x:", ""},
        {"Date|2018/8/1 14:30", "built=2018-08-01"},
        {"Date|2018年8月1日", "built=2018-08-01"},
        {"Date|Wednesday, August 1st, 2018", "built=2018-08-01"},
        {"Date|1-Aug-18", "built=2018-08-01"},
        {"Date|Wed Aug  1 14:30:00 UTC 2018", "built=2018-08-01"},
        {"Date|01/08/2018|13/08/2018", "built=2018-08-01 built=2018-08-13"},
        {"Date|8/1/18 2:30 PM|8/13/18", "built=2018-08-01 built=2018-08-13"},
        {"Date|01/08/2018", "!ambiguous (2018-08-01 or 2018-01-08)"},
        {"Date|01/08/2018|2018-08-13", "!ambiguous"},
        {"Date|01/08/2018|13/08/2018|08/13/2018", "!ambiguous"},
        {"Date|2018-02-30", "!not a date"},
        {"Date|August 2018", "!not a date"},
        {"Date|43313", "!not a date"},
    };

    EACH_OF(example, cases) {
        struct strings cells = text_split(arena, (*example)[0], "|");
        struct buffer table = {.arena = arena};
        buffer_format(&table, "File\t%s\n", cells.items[0]);
        for (size_t i = 1; i < cells.count; i++)
            buffer_format(&table, "demo-%zu-py3-none-any.whl\t%s\n", i, cells.items[i]);
        expect(example, read_table(arena, buffer_text(&table), false));
    }
}

TEST(configurations_declare_facts)
{
    static text_case cases[] = {
        {"\uFEFFbuild --action_env TF_CUDA_VERSION=\"9.1\"\r\n", "cuda=9.1"},
        {"export TF_CUDA_VERSION=“9.1” # not TF_CUDA_VERSION=8.0", "cuda=9.1"},
        {"TF_CUDA_VERSION=8.0; TF_CUDA_VERSION = 9.1", "cuda=9.1"},
        {"TF_NEED_CUDA=1 \\\n  TF_CUDNN_VERSION='7' ./configure", "cudnn=7"},
        {"set TF_CUDA_COMPUTE_CAPABILITIES=5.2, 6.1", "sass=5.2,6.1"},
        {"$env:TF_CUDA_VERSION = \"10.1\"", "cuda=10.1"},
        {"build --action_env=CUDA_TOOLKIT_PATH=\"C:/Program Files/CUDA/v10.1\"", "cuda=10.1"},
        {"CUDA_TOOLKIT_PATH=/opt/cuda-9.0/\nTF_CUDA_VERSION=\"\"", "cuda=9.0"},
        {"CUDA_TOOLKIT_PATH=/opt/cuda-9.0\nTF_CUDA_VERSION=9.2", "cuda=9.2"},
        {"CUDA_TOOLKIT_PATH=/home/user2\nbuild --config=cuda", "accelerator=cuda"},
        {"build:cuda --repo_env HERMETIC_CUDA_VERSION=\"12.6.1\"", "cuda=12.6"},
        {"HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_75,compute_89", "ptx=8.9 sass=7.5,8.9"},
        {"TF_NEED_CUDA=0\nTF_CUDA_VERSION=9.0", "accelerator=none"},
        {"TF_NEED_CUDA=0\nTF_NEED_ROCM=1", "accelerator=rocm"},
        {"build:gpu --config=cuda\nbuild --config=xla", ""},
        {"bazel build --copt=-mavx2 --copt=-msse4.2 //x", "simd=avx2"},
        {"build:opt --copt=/arch:AVX", "simd=avx"},
        {"CC_OPT_FLAGS=-march=haswell", "simd=avx2"},
        {"CC_OPT_FLAGS='-mavx -march=native'", ""},
        {"TF_CUDA_VERSION=nine", "!cuda is 'nine'"},
        {"# TF_CUDA_VERSION=9.0\nPYTHON_BIN_PATH=/usr/bin/python", "!no known setting"},
    };
    struct pairs settings;

    EACH_OF(example, cases)
        expect(example, build_config_parse(arena, (*example)[0], &settings, err)
                            ? declared(arena, build_config_facts(arena, settings))
                            : refusal(arena, err->message));
}

TEST(commands_hold_no_path_secret_or_expansion)
{
    struct pairs settings;

    assert_true(build_config_parse(arena,
                                   "export TF_NEED_CUDA=1 TF_VAR_password=secret\n"
                                   "export TF_CUDA_PATHS=/home/me TF_NCCL_VERSION='$(id)'\n"
                                   "build:opt --copt=-I/home/me --copt=-mavx --copt=-mfma\n"
                                   "build --config=xla --config=xla\n",
                                   &settings, err));
    assert_string_equal(strings_join(arena, build_config_commands(arena, settings), "\n"),
                        "export TF_NEED_CUDA=1\n"
                        "export CC_OPT_FLAGS='-mavx -mfma'\n"
                        "./configure\n"
                        "bazel build --config=opt --config=cuda --config=xla "
                        "//tensorflow/tools/pip_package:build_pip_package\n"
                        "bazel-bin/tensorflow/tools/pip_package/build_pip_package dist");
}

TEST(locks_give_each_hash_once)
{
    static text_case cases[] = {
        {"demo==1.0 \\\n  --hash=sha256:" HASH " \\\n  --hash sha256:" HASH, "2 " HASH},
        {"sha256==1.0\ndemo @ https://example.org/" WHEEL "#sha256=" HASH, "2 " HASH},
        {"hashes = { \"sha256\" = '" HASH "' }", "1 " HASH},
        {"demo==1.0  # --hash=sha256:" HASH, "!no SHA-256 hash"},
        {"content_hash = \"sha256:" HASH "\"", "!no SHA-256 hash"},
        {"\ndemo==1.0 --hash=sha256:0123", "!line 2 has '0123'"},
    };
    struct lockfile lock;

    EACH_OF(example, cases) {
        bool read = lockfile_parse(arena, (*example)[0], &lock, err);
        assert_int_equal(lock.count, read);
        expect(example, read ? text_format(arena, "%zu %s", lock.items->line, lock.items->sha256)
                             : refusal(arena, err->message));
    }
}

TEST(urls_name_the_host_that_is_fetched)
{
    static text_case cases[] = {
        {" https://Yard.test/a/../b%2f// ", "yard.test 443 /a/../b%2f"},
        {"http://0x7f.1:0/", "127.0.0.1 0 "},
        {"http://[0:0::1]:81", "[::1] 81 "},
        {"ftp://a", "!must start with http"},
        {"http://me:secret@a", "!holds credentials"},
        {"http:///a", "!not HOST"},
        {"http://a:", "!not HOST"},
        {"http://a:65536", "!not HOST"},
        {"http://a%41", "!not HOST"},
        {"http://[:::]", "!not HOST"},
        {"http://a?b", "!without query"},
        {"http://a/b#", "!without query"},
    };
    struct url url;

    EACH_OF(example, cases)
        expect(example, url_parse(arena, (*example)[0], &url, err)
                            ? text_format(arena, "%s %d %s", url.host, url.port, url.path)
                            : refusal(arena, err->message));

    struct link_trust trust = {.hosts = text_split(arena, "[0:0::1] 127.2:81", " ")};
    assert_true(link_may_lead_to(&trust, "http://[0:0::1]:5/a"));
    assert_true(link_may_lead_to(&trust, "https://127.0.0.2:81/a"));
    assert_false(link_may_lead_to(&trust, "http://127.0.0.2/a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_of_every_shape),
        cmocka_unit_test(tables_are_bounded),
        cmocka_unit_test(cells_in_every_spelling),
        cmocka_unit_test(configurations_declare_facts),
        cmocka_unit_test(commands_hold_no_path_secret_or_expansion),
        cmocka_unit_test(locks_give_each_hash_once),
        cmocka_unit_test(urls_name_the_host_that_is_fetched),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
