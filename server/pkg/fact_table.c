#include "pkg/fact_table.h"

#include "base/date.h"
#include "pkg/dotted.h"
#include "pkg/target.h"

/* Each level's own name, then other spellings. */
static const char *const simd_levels[] = {"sse2 sse x86-64 x86_64",
                                          "sse4 sse4.1 sse4.2 sse41 sse42 sse4.x sse4_1 sse4_2",
                                          "avx avx1", "avx2", "avx512 avx-512 avx512f"};

static const char *parse_simd(struct arena *arena, const char *text)
{
    EACH_OF(level, simd_levels)
        if (text_is_one_of(text, *level))
            return text_slice(arena, *level, strcspn(*level, " "));
    return NULL;
}

int fact_simd_rank(const char *name)
{
    EACH_OF(level, simd_levels)
        if (text_is_one_of(name, *level))
            return (int)(level - simd_levels);
    return -1;
}

static const char *parse_accelerator(struct arena *arena, const char *text)
{
    if (text_is_one_of(text, "none cpu"))
        return "none";
    return text_is_one_of(text, "cuda rocm") ? text_copy(arena, text) : NULL;
}

static const char *parse_cuda(struct arena *arena, const char *text)
{
    return dotted_text(arena, dotted_parse_cuda(text));
}

static const char *parse_cudnn(struct arena *arena, const char *text)
{
    return dotted_text(arena, dotted_parse_cudnn(text));
}

static const char *parse_dotted(struct arena *arena, const char *text)
{
    return dotted_text(arena, dotted_parse(text));
}

static const char *parse_names(struct arena *arena, const char *text)
{
    struct strings names = text_split(arena, text, ", ");

    strings_sort(names);
    return strings_join(arena, names, ",");
}

static const char *parse_brings(struct arena *arena, const char *text)
{
    const char *names = parse_names(arena, text);

    return !*names || text_is_one_of(names, "cuda cudnn cuda,cudnn") ? names : NULL;
}

static const char *parse_capabilities(struct arena *arena, const char *text)
{
    struct targets targets = {0}, plain = {0};
    struct error ignored;

    if (*text && !targets_parse(arena, text, &targets, &ignored))
        return NULL;
    EACH(target, targets)
        targets_add(arena, &plain,
                    (struct target){.capability = target->capability, .suffix = target->suffix});
    return strings_join(arena, targets_of_kind(arena, plain, false), ",");
}

static const struct fact_kind kinds[] = {
    {"accelerator", FORM_WORD, parse_accelerator, "cuda, rocm or none", "NAME",
     .tells_twins = true},
    {"cuda", FORM_DOTTED, parse_cuda, "the CUDA that it was built for", "VERSION",
     .tells_twins = true, .is_indexed = true, .is_of_cuda = true},
    {"cudnn", FORM_DOTTED, parse_cudnn, "its cuDNN", "VERSION", .tells_twins = true,
     .is_indexed = true, .is_of_cuda = true},
    {"brings", FORM_LIST, parse_brings, "which of cuda and cudnn come with it",
     .tells_twins = true},
    /* How people give the next two. */
    {"cc", FORM_LIST, .help = "all its targets, as in 5.2,6.1,compute_61", .flag = "LIST"},
    {"sass", FORM_LIST, parse_capabilities,
     "the compute capabilities that it has compiled code for", .tells_twins = true,
     .is_indexed = true, .is_of_cuda = true},
    {"ptx", FORM_LIST, parse_capabilities, "those that it has PTX for", .tells_twins = true,
     .is_indexed = true, .is_of_cuda = true},
    {"simd", FORM_WORD, parse_simd, "sse2, sse4, avx, avx2 or avx512", "LEVEL",
     .tells_twins = true},
    {"glibc", FORM_DOTTED, parse_dotted, "the oldest glibc that runs it", .tells_twins = true},
    {"macos", FORM_DOTTED, parse_dotted, "the oldest macOS that runs it", .tells_twins = true},
    {"built", FORM_WORD, date_parse, "its build date", "DATE", .keeps_case = true},
    {"imports", FORM_LIST, parse_names, "its top-level modules", .is_of_wheels = true,
     .keeps_case = true},
    {"needs", FORM_LIST, parse_names, "the libraries that it links, without the system's",
     .keeps_case = true},
    {"kernels", FORM_WORD, .is_of_cuda = true}, /* see kernels.h */
    /* What the names of linked libraries alone prove; no declaration may contradict it. */
    {"linked.accelerator", .form = FORM_WORD},
    {"linked.cuda", .form = FORM_DOTTED},
    {"linked.cudnn", .form = FORM_DOTTED},
};

static const struct fact_kind label = {LABEL_PREFIX, FORM_DOTTED, .flag = "NAME=VALUE",
                                       .tells_twins = true};

_Static_assert(COUNT_OF(kinds) <= FACT_TABLE_MAX, "raise FACT_TABLE_MAX");
const struct fact_table fact_table = {kinds, COUNT_OF(kinds)};

const struct fact_kind *fact_kind_of(const char *key)
{
    EACH_OF(kind, kinds)
        if (*kind->key == *key && text_equal(kind->key, key))
            return kind;
    return text_starts(key, LABEL_PREFIX) ? &label : NULL;
}

bool fact_is_shown(const struct fact_kind *kind)
{
    return kind->parse || kind == &label;
}

const char *fact_keys(struct arena *arena, bool declarable)
{
    struct strings keys = {0};

    EACH_OF(kind, kinds)
        if (kind->flag || (kind->parse && !declarable))
            PUSH(arena, keys, kind->key);
    return text_format(arena, "%s, " LABEL_PREFIX "NAME", strings_join(arena, keys, ", "));
}
