/* Lines of rocminfo, rocm-smi, amd-smi and their like. */

#include "formats/machine_notes.h"
#include "pkg/gfx.h"

/* The kernel numbers gfx90a as 90010, and some versions of rocm-smi print that as gfx9010. */
static const char *processor_numbered(struct arena *arena, int major, int minor, int step)
{
    return minor < 10 && step < 16
               ? gfx_spell(arena, text_format(arena, "gfx%d%d%x", major, minor, step))
               : NULL;
}

static const char *target_at(struct arena *arena, const char *text)
{
    const char *word = text_lower(arena, text_slice(arena, text, strspn(text, ALPHANUMERIC ":+-"))),
               *target = gfx_spell(arena, word), *digits = text_after(word, "gfx");
    struct dotted number = dotted_parse(digits);

    if (!target && number.count == 1 && strlen(digits) == (*digits == '1' ? 5 : 4))
        return processor_numbered(arena, number.part[0] / 1000, number.part[0] / 100 % 10,
                                  number.part[0] % 100);
    return target && !strstr(target, "generic") ? target : NULL;
}

/* Other lines that name targets list what something was built for. */
static const char *target_in(struct arena *arena, const char *line)
{
    static const char *const labels[] = {
        "name", "gfx version", "target_graphics_version", "amd arch", "gcnarchname", "gfx", "arch"};
    const char *packed = notes_after(line, "gfx_target_version"), *bracket = strstr(line, "(gfx"),
               *quoted = notes_after(line, "gcnArchName");
    int number = dotted_parse(packed).part[0];

    if (packed)
        return processor_numbered(arena, number / 10000, number / 100 % 100, number % 100);
    if (bracket)
        return target_at(arena, bracket + 1);
    EACH_OF(label, labels) {
        const char *value = notes_labelled(line, *label),
                   *isa = value ? text_after(value, "amdgcn-amd-amdhsa--") : NULL;
        if (value)
            return target_at(arena, isa ? isa : value);
    }
    if (quoted)
        return target_at(arena, quoted + strspn(quoted, "'\""));
    return strpbrk(line, " ,;") ? NULL : target_at(arena, line);
}

bool notes_read_amd_line(struct notes *notes, const char *line)
{
    static const char *const labels[] = {"marketing name", "market_name", "card series"};
    const char *target = strcasestr(line, "gfx") ? target_in(notes->arena, line) : NULL;

    if (target)
        notes_add_gfx(notes, target);
    EACH_OF(label, labels) {
        const char *name = notes_labelled(line, *label);
        /* rocminfo lists the CPU too. */
        if (name && (strcasestr(name, "radeon") || strcasestr(name, "instinct"))
            && !strcasestr(name, "ryzen"))
            notes_add_gpu(notes, text_slice(notes->arena, name, strcspn(name, "\"")), 0, false);
        if (name)
            return true;
    }
    return target;
}
