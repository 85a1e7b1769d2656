/* Lines of sycl-ls, xpu-smi, clinfo, lspci and reports that name one of Intel's GPUs. */
#include "formats/machine_notes.h"

enum { MAX_WORDS = 7, MAX_INTEL_LINES = 64 };

/* The longest run of its first words that is a GPU's name; NULL if there is none. */
static const char *name_at(struct arena *arena, const char *text, struct gpu *gpu)
{
    enum { MAX_SIZE = 80 };
    const char *start = text_slice(arena, text, strnlen(text, MAX_SIZE));
    struct strings words =
        text_split(arena, text_slice(arena, start, strcspn(start, "[]'\",|:")), " \t");

    /* The driver's version may follow "Graphics". */
    for (size_t i = 0; i < words.count; i++)
        if (i + 1 == MAX_WORDS || text_equal(words.items[i], "Graphics"))
            words.count = i + 1;
    for (; words.count > 1; words.count--) {
        const char *name = strings_join(arena, words, " ");
        if (gpu_named(arena, name, gpu, ERROR_IGNORED) && gpu->intel)
            return name;
    }
    return NULL;
}

bool notes_read_intel_line(struct notes *notes, const char *line)
{
    static const char *const others[] = {"nvidia", "geforce", "rtx", "gtx", "radeon"};
    /* Reports name the processor too, which says nothing of its graphics. */
    const char *start = strstr(line, "Arc"), *name = NULL;
    struct gpu gpu = {0};

    if (!strstr(line, "Intel") || notes->intel_lines == MAX_INTEL_LINES)
        return false;
    /* Beside another maker's, it does not count. */
    EACH_OF(brand, others)
        if (strcasestr(line, *brand))
            return false;
    if (!start)
        start = strstr(line, "Data Center GPU");
    if (start) {
        notes->intel_lines++;
        name = name_at(notes->arena, text_format(notes->arena, "Intel %.80s", start), &gpu);
    }
    /* A card that is newer than its driver has only its number: "Intel(R) Graphics [0xe223]". */
    if (!name && strstr(line, "Graphics [0xe2"))
        name = "Intel Arc B-Series";
    if (name)
        notes_add_gpu(notes, name, 0, false);
    return name;
}
