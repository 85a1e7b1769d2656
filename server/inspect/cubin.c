#include "inspect/cubin.h"

#include <elf.h>
#include <string.h>

#include "inspect/payload.h"

static bool is_elf(const char *bytes, size_t size)
{
    return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

struct dotted cubin_release(const char *bytes, size_t size)
{
    enum { LAST_ABI_WITH_NUMBER = 7, OLDEST = 20, NEWEST = 999 };
    static const char words[] = "release ";
    char number[8] = "";

    if (!is_elf(bytes, size) || size < sizeof(Elf32_Ehdr))
        return (struct dotted){0};
    if (bytes[EI_ABIVERSION] <= LAST_ABI_WITH_NUMBER) {
        uint64_t packed = payload_number(bytes, offsetof(Elf64_Ehdr, e_version), 4);
        return packed >= OLDEST && packed <= NEWEST
                   ? (struct dotted){2, {(int)packed / 10, (int)packed % 10}}
                   : (struct dotted){0};
    }

    /* In the note .note.nv.tkinfo */
    const char *at = memmem(bytes, size, words, strlen(words));
    size_t left = at ? size - (size_t)(at - bytes) - strlen(words) : 0;
    if (at)
        memcpy(number, at + strlen(words), left < sizeof number ? left : sizeof number - 1);

    struct dotted release = dotted_minor(number);
    return release.count == 2 && release.part[0] <= NEWEST / 10 ? release : (struct dotted){0};
}

bool cubin_is_stub(const char *bytes, size_t size)
{
    static const char names[] = ".shstrtab", code[] = ".text.";

    return is_elf(bytes, size) && memmem(bytes, size, names, strlen(names))
           && !memmem(bytes, size, code, strlen(code));
}
