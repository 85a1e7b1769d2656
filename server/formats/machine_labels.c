/* Short labels, as people type them and as SGLang, Unsloth and jetson_release print them. Many
 * names of packages end in such a label, so it counts only at the start of a line. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/message.h"
#include "formats/machine_notes.h"

enum { MAX_TYPED = 200, MAX_TYPED_LINES = 64 };

void notes_add_python(struct notes *notes, const char *value)
{
    struct dotted release = dotted_minor(value);

    if (release.count == 2)
        pairs_add(notes->arena, &notes->stated, "python",
                  text_format(notes->arena, "%s%s", dotted_text(notes->arena, release),
                              strstr(value, "free-threading") ? "t" : ""));
    if (strstr(value, "[MSC v."))
        pairs_add(notes->arena, &notes->stated, "platform", "windows");
}

bool notes_add_system(struct notes *notes, const char *text)
{
    /* WSL is named beside Windows, and is Linux. */
    static const struct pair systems[] = {
        {"linux", "linux wsl ubuntu debian fedora centos rhel rocky manjaro opensuse nixos"},
        {"windows", "windows win"},
        {"macos", "macos darwin osx"}};
    struct strings words = text_split(notes->arena, text_lower(notes->arena, text), " .,-(" DIGITS);
    const char *named = NULL;
    bool is_first = false;

    EACH_OF(system, systems)
        EACH(word, words)
            if (text_is_one_of(*word, system->value)) {
                named = named ? named : system->key;
                is_first |= word == words.items;
            }
    if (is_first)
        pairs_add(notes->arena, &notes->hinted, "platform", named);
    return is_first;
}

/* Without counts and memory: "2x RTX 3090 24 GB VRAM" */
static const char *plain_name(struct arena *arena, const char *text)
{
    static const char *const noise[] = {"[1-9]",    "[1-9][x*]", "[x*][1-9]", "[x*]",
                                        "[0-9]*gb", "[0-9]*g",   "g[b]",      "gib",
                                        "vram",     "with",      "oc",        "[1-9][0-9]"};
    struct strings kept = {0};

    EACH_PIECE(word, arena, text, " \t") {
        bool is_noise = false;
        if (isdigit((unsigned char)word[0]) && word[1] == 'x' && word[2])
            word += 2;
        EACH_OF(pattern, noise)
            is_noise |= fnmatch(*pattern, word, FNM_CASEFOLD) == 0;
        if (!is_noise)
            PUSH(arena, kept, word);
    }
    return strings_join(arena, kept, " ");
}

/* What stands under this label and is not known gets a question. */
static void read_gpus(struct notes *notes, const char *value)
{
    static const char others[] = "none no not n na null true false yes cpu cuda intel apple";
    struct arena *arena = notes->arena;
    const char *list = text_replace(arena, text_replace(arena, value, " and ", ","), "(TM)", "");
    struct strings parts = text_split(arena, list, ",+&/;");

    EACH(part, parts) {
        /* Dropping one could give a build that does not run on it, so the rest is asked about. */
        if (notes->typed_lines++ >= MAX_TYPED_LINES) {
            notes_add_gpu(notes, *part, 0, true);
            return;
        }
        const char *name = plain_name(arena, text_slice(arena, *part, strcspn(*part, "([")));
        if (notes_read_bare_name(notes, name) || part > parts.items)
            continue;
        if (isalpha((unsigned char)*name) && !strchr(name, ':')
            && !text_is_one_of(text_lower(arena, text_split(arena, name, " .").items[0]), others))
            notes_add_gpu(notes, name, 0, false);
    }
}

/* A board is named in many ways, but always with its chip. */
static void read_board(struct notes *notes, const char *value)
{
    static const char *const chips[] = {"Orin", "Xavier", "Thor", "TX2", "TX1", "Nano"};
    struct gpu gpu;

    if (!(strcasestr(value, "nvidia") || strcasestr(value, "jetson"))
        || notes->typed_lines++ >= MAX_TYPED_LINES)
        return;
    EACH_OF(chip, chips) {
        const char *board = text_format(notes->arena, "Jetson %s", *chip);
        /* "Nano" alone is also Orin's. */
        if (strcasestr(value, *chip)
            && gpu_named(notes->arena, text_equal(*chip, "Nano") ? board : *chip, &gpu,
                         ERROR_IGNORED)) {
            notes_add_gpu(notes, board, gpu.capability, false);
            notes->is_jetson = true;
            return;
        }
    }
}

static void hint(struct notes *notes, const char *key, const char *value)
{
    struct dotted version = dotted_minor(value);

    if (version.count == 2)
        pairs_add(notes->arena, &notes->hinted, key, dotted_text(notes->arena, version));
}

static bool read_label(struct notes *notes, const char *label, const char *value)
{
    enum { OLDEST_CUDNN = 5 }; /* some versions of jetson_release print 1.0 for any */

    if (text_is_one_of(label, "gpu gpus gpumodel gpuname graphics graphicscard videocard 显卡"))
        read_gpus(notes, value);
    else if (text_is_one_of(label, "os system operatingsystem distribution 系统 操作系统"))
        notes_add_system(notes, value);
    else if (text_equal(label, "python"))
        notes_add_python(notes, value);
    else if (text_is_one_of(label, "torch pytorch"))
        notes_add_torch(notes, value);
    else if (text_is_one_of(label, "driver nvidiadriver gpudriver"))
        pairs_add(notes->arena, &notes->hinted, "driver",
                  text_slice(notes->arena, value, strspn(value, DIGITS ".")));
    else if (text_is_one_of(label, "model module"))
        read_board(notes, value);
    else if (text_equal(label, "cudaarchbin") && notes->is_jetson)
        notes_add_capability(notes, value);
    /* Elsewhere, this may be the driver's CUDA, torch's, or a capability. */
    else if (text_equal(label, "cuda") && notes->is_jetson)
        hint(notes, "toolkit", value);
    else if (text_equal(label, "cudnn") && notes->is_jetson
             && dotted_minor(value).part[0] >= OLDEST_CUDNN)
        hint(notes, "cudnn", value);
    else
        return false;
    return true;
}

bool notes_read_labelled_line(struct notes *notes, const char *line)
{
    struct arena *arena = notes->arena;
    const char *start = line + strspn(line, "-*+ \t");
    const char *text =
        text_replace(arena, text_slice(arena, start, strnlen(start, MAX_TYPED)), "：", ":");
    const char *colon = strchr(text, ':');

    if (strstr(text, "L4T") || strcasestr(text, "jetpack") || strstr(text, "-tegra")) {
        notes->is_jetson = true;
        read_board(notes, text);
    }
    if (!colon)
        return false;

    const char *label = text_lower(arena, text_slice(arena, text, (size_t)(colon - text)));
    return read_label(notes, strings_join(arena, text_split(arena, label, " *`"), ""),
                      colon + strspn(colon, ": \t*`"));
}

/* "Windows 11, RTX 3060 12GB, Python 3.10" */
void notes_read_typed_line(struct notes *notes, const char *line)
{
    struct arena *arena = notes->arena;

    if (strlen(line) > MAX_TYPED)
        return;
    if (strstr(line, "Jetson"))
        read_board(notes, line);
    EACH_PIECE(piece, arena, line + strspn(line, "-+ \t"), ",;") {
        const char *part = text_trim(arena, piece);
        if (text_starts(text_lower(arena, part), "python "))
            notes_add_python(notes, part + strlen("python "));
        else if (!notes_add_system(notes, part) && notes_mention_gpu(arena, part)
                 && notes->typed_lines++ < MAX_TYPED_LINES) {
            const char *name = plain_name(arena, part);
            struct gpu gpu;
            if (gpu_named(arena, name, &gpu, ERROR_IGNORED))
                notes_add_gpu(notes, name, 0, false);
        }
    }
}

bool notes_mention_gpu(struct arena *arena, const char *text)
{
    static const char *const patterns[] = {
        "[rg]tx[0-9]*", "[rg]tx *[0-9]*", "rx[0-9][0-9][0-9]*", "rx [0-9][0-9][0-9]*", "geforce *",
        "quadro *",     "tesla *[0-9]*",  "instinct mi*",       "[ahv][1-9]00 *"};
    const char *last = "";

    EACH_PIECE(word, arena, text_lower(arena, text), " \t,.:;()'\"") {
        const char *two = PRINTED("%.20s %.20s", last, word), *one = PRINTED("%.20s ", word);
        EACH_OF(pattern, patterns)
            if (fnmatch(*pattern, two, 0) == 0 || fnmatch(*pattern, one, 0) == 0)
                return true;
        last = word;
    }
    return false;
}

/* Its "CUDA" is the GPU's capability, and its "CUDA Toolkit" is torch's own. */
bool notes_read_unsloth_line(struct notes *notes, const char *line)
{
    struct arena *arena = notes->arena;
    const char *memory = strstr(line, ". Max memory"), *torch = notes_after(line, "orch:"),
               *toolkit = notes_after(line, "CUDA Toolkit");

    if (memory) {
        const char *count = strstr(line, ". Num GPUs"), *start = line + strspn(line, "\\/| \t"),
                   *end = count && count < memory ? count : memory,
                   *system = notes_after(memory, "Platform");
        start += text_starts(start, "GPU: ") ? strlen("GPU: ") : 0;
        if (start < end)
            notes_add_gpu(notes, text_slice(arena, start, (size_t)(end - start)), 0, false);
        if (system)
            notes_add_system(notes, system);
        return true;
    }
    if (!torch || !strstr(torch, " Toolkit"))
        return false;
    notes_add_torch(notes, torch);
    if (toolkit && dotted_minor(toolkit).count == 2) {
        notes->torch_channel = (struct channel){ACCELERATOR_CUDA, dotted_minor(toolkit)};
        notes_add_capability(notes, notes_after(torch, ". CUDA"));
    }
    return true;
}
