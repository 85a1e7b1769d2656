#include "inspect/member_names.h"

#include <ctype.h>

#include "base/digest.h"
#include "inspect/library.h"

#define KERNEL_ENDINGS "cubin fatbin ptx hsaco co ltoir spv"
#define KERNEL_SOURCE_ENDINGS "cu cuh hip"
/* Nothing loads the objects in an archive. */
#define PLAIN_ENDINGS                                                                              \
    "py pyi pyc pyx pxd pxi ipynb c cc cpp cxx h hh hpp hxx inl inc f f90 pyf cu cuh hip cl rs "   \
    "java js mjs ts map css scss html htm xml xsd xsl svg json jsonl yaml yml toml ini cfg txt "   \
    "md rst tex csv tsv cmake in tpl tmpl j2 jinja jinja2 sh proto sql po pot mo pem crt lark "    \
    "png jpg jpeg gif ico pdf ttf otf woff woff2 eot afm wav npy npz gz bz2 xz a lib"

/* Words in the path of native code. */
static const struct {
    const char *words;
    const char *maker; /* NULL for any GPU, or torch */
} signs[] = {
    {"cuda cu cudart cudnn cublas nvidia nvrtc nvcc nccl ptxas tensorrt cubin fatbin ptx ltoir",
     CUDA_KEY},
    {"rocm hip amdgpu gfx hsaco ocml migraphx miopen rocblas hipblas hiprtc rccl", ROCM_KEY},
    {"xpu sycl", "xpu"},
    {"gpu torch pytorch", NULL},
};

static const char *ending_of(struct arena *arena, const char *path)
{
    const char *dot = strrchr(text_base_name(path), '.');

    return text_lower(arena, dot ? dot + 1 : "");
}

enum member_kind member_names_kind(const struct member *member)
{
    enum { SMALLEST_LIBRARY = 512, SMALLEST_PROGRAM = 4 * KIB };
    AUTO_ARENA struct arena scratch = {0};
    const char *name = text_base_name(member->path), *ending = ending_of(&scratch, name),
               *info = strstr(member->path, ".dist-info/");

    if (!member->size || info || text_is_one_of(ending, PLAIN_ENDINGS))
        return MEMBER_PLAIN;
    /* A small one is a link that was packed as text, or a linker's script. */
    if (text_is_one_of(ending, "so pyd dll dylib") || strstr(name, ".so."))
        return member->size < SMALLEST_LIBRARY ? MEMBER_PLAIN : MEMBER_LIBRARY;
    if (text_is_one_of(ending, KERNEL_ENDINGS) || text_equal(name, "ocml.bc")
        || (strstr(name, "libdevice") && text_equal(ending, "bc")))
        return MEMBER_KERNELS;
    return member->size < SMALLEST_PROGRAM ? MEMBER_PLAIN : MEMBER_OPAQUE;
}

/* In lower case and without "lib": libOpenMMCUDA.so has "open", "mmcuda" and "so". */
static struct strings words_of(struct arena *arena, const char *path)
{
    struct strings words = {0};

    for (const char *at = path; *at;) {
        size_t size = 0;
        while (
            isalpha((unsigned char)at[size])
            && !(size && islower((unsigned char)at[size - 1]) && isupper((unsigned char)at[size])))
            size++;
        const char *word = text_lower(arena, text_slice(arena, at, size));
        if (size)
            PUSH(arena, words, text_starts(word, "lib") ? word + strlen("lib") : word);
        at += size ? size : 1;
    }
    return words;
}

static void note_maker(struct member_names *names, enum accelerator maker)
{
    names->has_gpu_sign = true;
    if (maker)
        names->makers |= 1U << maker;
}

static void note_signs(struct arena *arena, const char *path, struct member_names *names)
{
    enum accelerator vendor = library_named(arena, path, (struct dotted){0}).accelerator;
    struct strings words = words_of(arena, path);

    if (vendor)
        note_maker(names, vendor);
    if (strstr(path, "libdevice") || strcasestr(path, CUDA_KEY))
        note_maker(names, ACCELERATOR_CUDA);
    if (strstr(path, "HIP") || strcasestr(path, ROCM_KEY))
        note_maker(names, ACCELERATOR_ROCM);
    EACH_STRING(word, words)
        EACH_OF(sign, signs)
            if (text_is_one_of(word, sign->words))
                note_maker(names, accelerator_named(sign->maker));
}

/* A library's path without makers and their releases, and without numbers of two digits or more,
 * unless those name a GPU: lib_cu118.so and lib_rocm6.so are of one family, and so are
 * torch26/_C.so and torch27/_C.so. */
static const char *family_of(struct arena *arena, const char *stem)
{
    static const char *const makers[] = {"cuda", "rocm", "hip", "xpu", "cu", "torch", "pt"};
    struct buffer family = {.arena = arena};

    for (const char *at = stem; *at;) {
        const char *number = at;
        EACH_OF(maker, makers)
            if (number == at && text_starts(at, *maker))
                number += strlen(*maker);
        size_t size = strspn(number, DIGITS "._"), digits = 0;
        for (size_t i = 0; i < size; i++)
            digits += isdigit((unsigned char)number[i]) != 0;
        if (text_starts(at, "sm") && isdigit((unsigned char)at[2])) {
            size = 2 + strspn(at + 2, DIGITS);
        } else if (number > at || digits > 1) {
            at = number + size;
            continue;
        } else {
            size = 1;
        }
        buffer_add_bytes(&family, at, size);
        at += size;
    }
    return buffer_text(&family);
}

/* The same library may be there as libx.so and libx.so.1. */
static bool has_choice(struct arena *arena, struct strings libraries)
{
    struct strings stems = {0}, families = {0};

    EACH_STRING(path, libraries) {
        const char *suffix = strstr(text_base_name(path), ".so.");
        PUSH(arena, stems,
             suffix ? text_slice(arena, path, (size_t)(suffix - path) + strlen(".so")) : path);
    }
    strings_sort(stems);
    for (size_t i = 0; i < stems.count; i++)
        if (!i || !text_equal(stems.items[i - 1], stems.items[i]))
            PUSH(arena, families, family_of(arena, text_lower(arena, stems.items[i])));
    strings_sort(families);
    for (size_t i = 1; i < families.count; i++)
        if (text_equal(families.items[i - 1], families.items[i]))
            return true;
    return false;
}

/* Names of Python's own files are no sign: SciPy and PyArrow have modules for CUDA and torch. */
struct member_names member_names_read(const struct zipfile *zipfile)
{
    AUTO_ARENA struct arena arena = {0};
    struct member_names names = {0};
    struct strings libraries = {0};

    EACH(member, *zipfile) {
        AUTO_ARENA struct arena scratch = {0};
        enum member_kind kind = member_names_kind(member);
        names.may_have_code |= kind != MEMBER_PLAIN;
        names.has_code |= kind >= MEMBER_LIBRARY;
        names.has_gpu_sign |=
            kind == MEMBER_KERNELS
            || text_is_one_of(ending_of(&scratch, member->path), KERNEL_SOURCE_ENDINGS);
        if (kind >= MEMBER_LIBRARY || (kind == MEMBER_OPAQUE && strstr(member->path, "bin/")))
            note_signs(&scratch, member->path, &names);
        if (kind == MEMBER_LIBRARY)
            PUSH(&arena, libraries, member->path);
    }
    names.has_choice = has_choice(&arena, libraries);
    return names;
}

/* As in cpython-313t, cp311, pypy310, python3.11 and py311. */
static const char *without_python(struct arena *arena, const char *path)
{
    static const char *const prefixes[] = {"python-", "python", "cp", "py"};
    char *kept = text_copy(arena, path), *end = kept;

    for (const char *at = path; *at; *end = '\0') {
        bool is_version = false;
        EACH_OF(prefix, prefixes)
            is_version |= *at == '3' && (size_t)(at - path) >= strlen(*prefix)
                          && text_starts(at - strlen(*prefix), *prefix);
        if (!is_version) {
            *end++ = *at++;
            continue;
        }
        at += 1 + (at[1] == '.' && isdigit((unsigned char)at[2]));
        at += strspn(at, DIGITS);
        at += strspn(at, "mt") == 1 && !isalpha((unsigned char)at[1]);
    }
    return kept;
}

const char *member_names_digest(struct arena *arena, const struct zipfile *zipfile)
{
    AUTO_ARENA struct arena scratch = {0};
    struct digest *digest = digest_start(&scratch, DIGEST_SHA256);
    struct strings paths = {0};

    EACH(member, *zipfile)
        if (!text_ends(member->path, "/"))
            PUSH(&scratch, paths, without_python(&scratch, member->path));
    strings_sort(paths);
    EACH_STRING(path, paths)
        digest_add(digest, path, strlen(path) + 1);
    return text_copy(arena, digest_finish(digest));
}
