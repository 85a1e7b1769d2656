/* What people type: GPU names, selectors, file names, local versions and dates. */
#include "unit.h"

#include "base/date.h"
#include "compat/gpu.h"
#include "compat/reference.h"
#include "compat/selectors.h"
#include "pkg/filename.h"
#include "pkg/name_facts.h"

static const char *capability_of(struct arena *arena, const char *name)
{
    struct gpu gpu;

    if (!gpu_named(arena, name, &gpu, &(struct error){0}))
        return NULL;
    return gpu.gfx ? gpu.gfx : target_capability_text(arena, gpu.capability);
}

TEST(finds_every_listed_gpu_by_its_full_name)
{
    assert_true(reference_table(REFERENCE_GPUS)->count > 300);
    EACH_ROW(row, REFERENCE_AMD_GPUS)
        expect_text(pairs_get(*row, "name"), capability_of(arena, pairs_get(*row, "name")),
                    pairs_get(*row, "gfx"));
    EACH_ROW(row, REFERENCE_GPUS)
        expect_text(pairs_get(*row, "name"), capability_of(arena, pairs_get(*row, "name")),
                    pairs_get(*row, "compute_capability"));
}

TEST(reads_gpu_names_without_guessing)
{
    static const struct pair cases[] = {
        {"gtx-970", "5.2"},
        {"GTX970", "5.2"},
        {"NVIDIA GeForce GTX 1080 Ti", "6.1"},
        {"a100", "8.0"},
        {"v100", "7.0"},
        {"t4", "7.5"},
        {"a10", "8.6"},
        {"titan-xp", "6.1"},
        {"GeForce GTX 1070 with Max-Q Design", "6.1"},
        {"GeForce GTX 680 Mac Edition", "3.0"},
        {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "8.0"},
        {"NVIDIA A10-24Q", "8.6"},
        {"NVIDIA H100 96GB HBM3", "9.0"},
        {"780m", "3.0"},
        {"radeon-780m", "gfx1103"},
        {"AMD Radeon(TM) 890M Graphics", "gfx1150"},
        {"rx-7900-xtx", "gfx1100"},
        {"7900xtx", "gfx1100"},
        {"mi300x", "gfx942"},
        {"AMD Instinct MI300X VF", "gfx942"},
        {"GFX90A", "gfx90a"},
        {"AMD Radeon Graphics", NULL},
        {"rtx-6000-laptop-gpu", NULL},
        {"titan-x", NULL},
        {"rtx-6000", NULL},
        {"gt-730", NULL},
        {"gtx-97", NULL},
        {"nvidia", NULL},
        {"", NULL},
    };

    EACH_OF(given, cases)
        expect_text(given->key, capability_of(arena, given->key), given->value);
}

TEST(spells_views_canonically)
{
    static const struct pair cases[] = {
        {"CU90/SM_52", "/cu90/cc=5.2/simple/"},
        {"cuda=9.0.176/cu90", "/cu90/simple/"},
        {"cu12/cudnn8.9", "/cuda=12/cudnn=8.9/simple/"},
        {"accelerator=CPU/cp310", "/cpu/python=3.10/simple/"},
        {"cp27mu/platform=OSX/arch=AMD64", "/abi=cp27mu/platform=macos/arch=x86_64/simple/"},
        {"gpu=GeForce GTX 970", "/gpu=geforce-gtx-970/simple/"},
        {"label.Torch=2.1 a&b", "/label.torch=2.1%20a%26b/simple/"},
        {"torch=2.6.0 CU124", "/torch=2.6.0%2Bcu124/simple/"},
        {"gfx1100/rocm6.2.4", "/gfx=gfx1100/rocm=6.2/simple/"},
        {"gfx=gfx90a:xnack-:sramecc ", "/gfx=gfx90a%3Asramecc%2B%3Axnack-/simple/"},
        {"gpu=None/python=3.13t/simd=AVX+FMA", "/gpu=none/python=3.13t/simd=fma/simple/"},
        {"gpu=none/sm80", NULL},
        {"torch=2", NULL},
        {"torch=2.6+", NULL},
        {"gfx=gfx11", NULL},
        {"glibcxx=12.2", NULL},
        {"cu90/cu92", NULL},
        {"cuda=", NULL},
        {"cc=12", NULL},
        {"driver=12.2", NULL},
        {"python=4.1", NULL},
        {"platform=linux_x68_64", NULL},
        {"fit=no", NULL},
        {"unstable=yes", NULL},
        {"cudda=9.0", NULL},
    };

    EACH_OF(given, cases) {
        struct selectors view = {0};
        bool valid = selectors_add_path(arena, &view, text_split(arena, given->key, "/"), err);
        expect_text(given->key, valid ? selectors_index_path(arena, &view) : NULL, given->value);
    }
}

TEST(reads_the_targets_that_it_writes)
{
    struct targets targets = {0}, again = {0};
    struct buffer list = {.arena = arena};

    for (int capability = 10; capability <= 999; capability++) {
        const char *word = text_format(arena, "%sa+PTX", target_capability_text(arena, capability));
        targets = again = (struct targets){0};
        assert_true(targets_parse(arena, word, &targets, err));
        assert_true(targets_parse(arena, targets_text(arena, targets), &again, err));
        assert_true(targets_equal(targets, again));
    }
    /* Each of these would be written as two. */
    for (int capability = 20; capability < 100; capability++)
        buffer_format(&list, "%d+PTX,", capability);
    assert_false(targets_parse(arena, buffer_text(&list), &(struct targets){0}, err));
}

TEST(repairs_file_names)
{
    static const struct pair cases[] = {
        {"a-1-py3-none-any (1).whl", "a-1-py3-none-any.whl"},
        {"a-1-py3-none-any(12).whl", "a-1-py3-none-any.whl"},
        {"a-1%2Bcu90-py3-none-any%20(2).whl", "a-1+cu90-py3-none-any.whl"},
        {"a-1%252Bcu90-py3-none-any.whl", "a-1+cu90-py3-none-any.whl"},
        {"C:\\dist\\a-1 (1).tar.gz", "a-1.tar.gz"},
        {"a-1.tar (1).gz", "a-1.tar.gz"},
    };

    EACH_OF(given, cases)
        expect_text(given->key, filename_repair(arena, given->key), given->value);
}

static const char *facts_text(struct arena *arena, struct facts facts, const char *rest)
{
    struct strings words = {0};

    EACH(fact, facts)
        PUSH(arena, words, text_format(arena, "%s=%s", fact->key, fact->value));
    if (*rest)
        PUSH(arena, words, rest);
    return strings_join(arena, words, " ");
}

TEST(reads_facts_from_names)
{
    static const struct pair locals[] = {
        {"cu118", "accelerator=cuda cuda=11.8"},
        {"cu12torch2.7cxx11abitrue",
         "accelerator=cuda cuda=12 label.torch=2.7 label.cxx11abi=true"},
        {"cuda11.cudnn86", "accelerator=cuda cuda=11 cudnn=8.6"},
        {"pt21cu121", "label.torch=2.1 accelerator=cuda cuda=12.1"},
        {"cpu.avx2", "accelerator=none simd=avx2"},
        {"rocm6.2", "accelerator=rocm label.rocm=6.2 rocm=6.2"},
        {"cu118.20240101", "accelerator=cuda cuda=11.8 20240101"},
        {"custom.cut", "custom.cut"},
    };
    static const struct pair projects[] = {
        {"cupy-cuda92", "accelerator=cuda cuda=9.2"},
        {"cupy-cuda11x", "accelerator=cuda cuda=11"},
        {"jax-cuda12-plugin", "accelerator=cuda cuda=12"},
        {"cupy-rocm-5-0", "accelerator=rocm rocm=5.0"},
        {"cuda-bindings", "accelerator=cuda"},
        {"my-cute-lib", ""},
    };

    EACH_OF(given, locals) {
        struct facts facts = {0};
        const char *rest = name_facts_of_local(arena, given->key, &facts, NULL);
        expect_text(given->key, facts_text(arena, facts, rest), given->value);
    }
    EACH_OF(given, projects) {
        struct facts facts = {0};
        name_facts_of_project(arena, given->key, &facts, NULL);
        expect_text(given->key, facts_text(arena, facts, ""), given->value);
    }
}

TEST(reads_dates_that_start_with_the_year)
{
    static const struct pair cases[] = {
        {"2018-08-01", "2018-08-01"},
        {"2018/8/1", "2018-08-01"},
        {"2018.08.25", "2018-08-25"},
        {"20180801", "2018-08-01"},
        {"2018-08-01T10:00:00Z", "2018-08-01"},
        {"2018-02-30", NULL},
        {"01/02/2018", NULL},
        {"18-08-01", NULL},
        {"2018", NULL},
    };

    EACH_OF(given, cases)
        expect_text(given->key, date_parse(arena, given->key), given->value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_every_listed_gpu_by_its_full_name),
        cmocka_unit_test(reads_gpu_names_without_guessing),
        cmocka_unit_test(spells_views_canonically),
        cmocka_unit_test(reads_the_targets_that_it_writes),
        cmocka_unit_test(repairs_file_names),
        cmocka_unit_test(reads_facts_from_names),
        cmocka_unit_test(reads_dates_that_start_with_the_year),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
