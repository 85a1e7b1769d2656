/* What a paste gives away without saying it: by its paths, and by the forms of one system. */
#include "formats/machine_notes.h"

static const struct {
    const char *words, *key, *value;
} signs[] = {{"/home/", "platform", "linux"},        {"/dist-packages/", "platform", "linux"},
             {"-linux-gnu", "platform", "linux"},    {".so.", "platform", "linux"},
             {"[GCC ", "platform", "linux"},         {"/usr/local/cuda", "platform", "linux"},
             {"Persistence-M", "platform", "linux"}, {".dylib", "platform", "macos"},
             {" /Users/", "platform", "macos"},      {"\"/Users/", "platform", "macos"},
             {":\\", "platform", "windows"},         {"WDDM", "platform", "windows"},
             {"x86_64-linux-gnu", "arch", "x86_64"}, {"aarch64-linux-gnu", "arch", "aarch64"}};

/* "/lib/python3.11/", "\Python311\" and "cpython-311-" */
static void add_pythons(struct arena *arena, const char *text, struct pairs *found)
{
    enum { MAX_PATHS = 200 };
    static const char *const openings[] = {"/python3.", "\\Python3", ".cpython-3"};

    EACH_OF(opening, openings)
        for (const char *at = text; found->count < MAX_PATHS && (at = strstr(at, *opening));) {
            at += strlen(*opening);
            int digits = (int)strspn(at, DIGITS), size = digits + (at[digits] == 't');
            if (digits && digits <= 2 && at[size] && strchr("/\\-", at[size]))
                pairs_add(arena, found, "python", text_format(arena, "3.%.*s", size, at));
        }
}

/* These are soldered to an Arm processor. */
static bool is_beside_arm(struct arena *arena, const char *name)
{
    EACH_PIECE(word, arena, text_lower(arena, name ? name : ""), " -")
        if (text_is_one_of(word, "gb10 gh200 gb200 gb300 jetson tegra orin xavier thor"))
            return true;
    return false;
}

struct pairs machine_text_implied(struct arena *arena, const char *text,
                                  const struct machine *machine)
{
    struct pairs found = {0}, agreed = {0};

    EACH_OF(sign, signs)
        if (strstr(text, sign->words))
            pairs_add(arena, &found, sign->key, sign->value);
    add_pythons(arena, text, &found);
    /* A number of two parts may be that of Windows, also as WSL shows it. */
    if (selectors_version(&machine->selectors, "driver").count == 3)
        pairs_add(arena, &found, "platform", "linux");
    EACH(gpu, machine->gpus)
        if (is_beside_arm(arena, gpu->name)) {
            pairs_add(arena, &found, "platform", "linux");
            pairs_add(arena, &found, "arch", "aarch64");
        }
    EACH(one, found) {
        bool counts = !selectors_get(&machine->selectors, one->key) && !pairs_get(agreed, one->key);
        EACH(other, found)
            counts &= !text_equal(one->key, other->key) || text_equal(one->value, other->value);
        if (counts)
            PUSH(arena, agreed, *one);
    }
    return agreed;
}
