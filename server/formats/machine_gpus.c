/* Lines that name a GPU. */
#include <ctype.h>

#include "compat/gpu.h"
#include "formats/machine_notes.h"

enum { MAX_SIGHTINGS = 256, MAX_NAME = 80 };

void notes_add_gpu(struct notes *notes, const char *name, int capability, bool cut)
{
    if (name)
        name = text_trim(notes->arena, text_slice(notes->arena, name, strnlen(name, MAX_NAME)));
    EACH(seen, notes->sightings)
        if (!seen->gfx && text_equal(seen->name, name) && seen->capability == capability
            && seen->cut == cut)
            return;
    if (notes->sightings.count < MAX_SIGHTINGS)
        PUSH(notes->arena, notes->sightings, {name, capability, cut, NULL});
}

void notes_add_gfx(struct notes *notes, const char *gfx)
{
    EACH(seen, notes->sightings)
        if (text_equal(seen->gfx, gfx))
            return;
    if (notes->sightings.count < MAX_SIGHTINGS)
        PUSH(notes->arena, notes->sightings, {.gfx = gfx});
}

static int capability_at(const char *text)
{
    struct dotted version = dotted_prefix(text ? text : "", NULL);

    return version.count == 2 && version.part[0] > 0 && version.part[0] < 100
                   && version.part[1] < 10
               ? 10 * version.part[0] + version.part[1]
               : 0;
}

void notes_add_capability(struct notes *notes, const char *text)
{
    EACH(seen, notes->sightings)
        notes->has_rocm_torch |= seen->name && text_starts(seen->name, "AMD");
    if (capability_at(text) && !notes->has_rocm_torch)
        notes_add_gpu(notes, NULL, capability_at(text), false);
}

/* Up to the words, or all of it if they are missing, which means that the line was cut. */
static const char *name_before(struct notes *notes, const char *start, const char *words)
{
    const char *end = strstr(start, words);

    return end ? text_slice(notes->arena, start, (size_t)(end - start)) : start;
}

/* What follows "WORD N" or "WORD N,N" at the start of a line, or NULL. */
static const char *after_number(const char *line, const char *word)
{
    const char *rest = text_after(line, word);

    rest = rest ? rest + strspn(rest, " ") : "";
    return isdigit((unsigned char)*rest) ? rest + strspn(rest, DIGITS ",") : NULL;
}

/* "|   0  GeForce GTX 970     Off  | 00000000:02:00.0 Off |". A process's row starts alike, but
 * goes on with a number or N/A. */
static bool read_table_row(struct notes *notes, const char *line)
{
    const char *rest = after_number(line, "|");
    if (!rest || *rest != ' ')
        return false;

    struct strings words = text_split(notes->arena, name_before(notes, rest, "|"), " ");
    if (!words.count || !isalpha((unsigned char)*words.items[0])
        || text_equal(words.items[0], "N/A"))
        return false;
    const char *mode = words.items[words.count - 1];
    bool has_mode = words.count > 1 && text_is_one_of(mode, "On Off N/A WDDM TCC MCDM");
    if (text_is_one_of(mode, "WDDM TCC MCDM"))
        pairs_add(notes->arena, &notes->stated, "platform", "windows");
    words.count -= has_mode;

    const char *name = strings_join(notes->arena, words, " ");
    notes_add_gpu(notes, text_replace(notes->arena, name, "...", ""), 0,
                  !has_mode || strstr(name, "..."));
    return true;
}

/* nvidia-smi -L, SGLang, deviceQuery and cuda-smi. */
static bool read_device_line(struct notes *notes, const char *line)
{
    const char *listed = after_number(line, "GPU"), *device = after_number(line, "Device"), *name;

    if (listed && text_starts(listed, ": ")) {
        name = name_before(notes, listed + 2, " (UUID");
        notes_add_gpu(notes, name, 0,
                      !strstr(listed + 2, " (UUID") && !notes->in_report
                          && !gpu_name_is_whole(notes->arena, name));
    } else if (listed && text_starts(listed, " Compute Capability")) {
        notes_add_capability(notes, notes_after(listed, "Capability"));
    } else if (device && text_starts(device, ": \"")) {
        notes_add_gpu(notes, name_before(notes, device + 3, "\""), 0, !strchr(device + 3, '"'));
    } else if (device && (name = strstr(device, "]: "))) {
        notes_add_gpu(notes, name_before(notes, name + 3, " (CC "),
                      capability_at(notes_after(device, "(CC")), !strstr(name + 3, " (CC "));
        pairs_add(notes->arena, &notes->hinted, "platform", "macos");
    } else {
        return false;
    }
    return true;
}

/* deviceQuery gives it some lines below the name. */
static bool read_capability_line(struct notes *notes, const char *line)
{
    int capability = capability_at(notes_after(line, "Capability Major/Minor version number"));
    struct sighting *last =
        notes->sightings.count ? &notes->sightings.items[notes->sightings.count - 1] : NULL;

    if (capability && last && !last->capability && !last->cut)
        last->capability = capability;
    else if (capability)
        notes_add_gpu(notes, NULL, capability, false);
    return capability != 0;
}

/* "Found GPU0 Tesla K40m which is of cuda capability 3.5." */
static bool read_torch_warning(struct notes *notes, const char *line)
{
    const char *found = strstr(line, "Found GPU"), *name = found ? strchr(found + 6, ' ') : NULL,
               *number = name ? notes_after(name, " capability") : NULL;
    int capability = number ? capability_at(number + strspn(number, "(C) ")) : 0;

    if (capability)
        notes_add_gpu(notes, name_before(notes, name, " which is"), capability, false);
    return capability != 0;
}

static bool read_tensorflow_log(struct notes *notes, const char *line)
{
    const char *name = notes_after(line, "name:"), *major = notes_after(line, " major:"),
               *minor = notes_after(line, " minor:");
    int capability = capability_at(notes_after(line, "compute capability:"));

    if (name && major && minor)
        notes_add_gpu(notes, name_before(notes, name, " major:"),
                      capability_at(text_format(notes->arena, "%.*s.%s", (int)strspn(major, DIGITS),
                                                major, minor)),
                      false);
    else if (name && capability)
        notes_add_gpu(notes, name_before(notes, name, ","), capability, false);
    else
        return false;
    return true;
}

/* system_profiler also lists Intel's and AMD's, and nvidia-smi -q has the same shape. */
static bool read_labelled_name(struct notes *notes, const char *line)
{
    const char *chipset = notes_after(line, "Chipset Model:"),
               *product = notes_after(line, "Product Name ");

    if (chipset)
        pairs_add(notes->arena, &notes->stated, "platform", "macos");
    if (product || (chipset && text_starts(chipset, "NVIDIA")))
        notes_add_gpu(notes, product ? product : chipset, 0, false);
    return chipset || product;
}

static bool has_brand(struct notes *notes, const char *text)
{
    EACH_PIECE(word, notes->arena, text_lower(notes->arena, text), " -_" DIGITS)
        if (text_is_one_of(word, "geforce gt gtx rtx tesla quadro titan jetson tegra"))
            return true;
    return false;
}

static bool names_gpu(struct notes *notes, const char *text)
{
    return text_starts(text, "NVIDIA") || has_brand(notes, text);
}

/* A line of --query-gpu. Its header may be missing or in any order, so each cell is told by its
 * form. */
static bool read_query_row(struct notes *notes, const char *line)
{
    struct strings cells = text_split(notes->arena, line, ",;\t");
    const char *name = NULL, *driver = NULL;
    bool is_header = false;
    int capability = 0, texts = 0;

    EACH_STRING(raw, cells) {
        const char *cell = text_trim(notes->arena, text_replace(notes->arena, raw, "\"", ""));
        struct dotted number = dotted_parse(cell);
        is_header |= text_is_one_of(cell, "name compute_cap driver_version");
        if (number.count >= 2 && number.part[0] >= OLDEST_DRIVER)
            driver = cell;
        else if (number.count)
            capability = number.count == 2 && !capability ? capability_at(cell) : capability;
        else if (isalpha((unsigned char)*cell) && !text_starts(cell, "GPU-")
                 && !text_equal(cell, "N/A")) {
            texts++;
            name = name && (names_gpu(notes, name) || !names_gpu(notes, cell)) ? name : cell;
        }
    }
    /* Without a header, a line with several texts is more likely a sentence. */
    bool is_branded = name && names_gpu(notes, name);
    bool is_row = !is_header && (capability || driver)
                  && (notes->in_query_csv ? texts <= 1 || is_branded : texts == 1 && is_branded);
    notes->in_query_csv = is_header || is_row;
    if (is_row && (name || capability))
        notes_add_gpu(notes, name, capability, false);
    if (is_row && driver)
        pairs_add(notes->arena, &notes->stated, "driver", driver);
    return notes->in_query_csv;
}

bool notes_read_gpu_line(struct notes *notes, const char *line)
{
    return read_table_row(notes, line) || read_device_line(notes, line)
           || read_capability_line(notes, line) || read_tensorflow_log(notes, line)
           || read_torch_warning(notes, line) || read_labelled_name(notes, line)
           || read_query_row(notes, line);
}

bool notes_read_bare_name(struct notes *notes, const char *line)
{
    enum { MAX_WORDS = 9 };
    const char *name = text_slice(notes->arena, line, strcspn(line, ","));
    struct gpu found = {0};

    if (strlen(line) > MAX_NAME || !text_has_only(line, ALPHANUMERIC " -_():,[]/")
        || !isalpha((unsigned char)*line) || text_split(notes->arena, line, " ").count > MAX_WORDS
        || strchr(name, '/'))
        return false;
    name = text_replace(notes->arena, name, ":", "");
    if (!has_brand(notes, name) && !text_starts(name, "AMD Radeon")
        && !text_starts(name, "AMD Instinct")
        && !text_starts(gpu_name_unmarked(notes->arena, name), "intel arc ")
        && !((strpbrk(name, DIGITS) || (strchr(name, ' ') && gpu_name_is_whole(notes->arena, name)))
             && gpu_named(notes->arena, name, &found, ERROR_IGNORED)))
        return false;
    /* A list of the machine's parts has these, whatever its GPU is. */
    if (found.intel == INTEL_PLAIN || (found.intel && strcasestr(name, "core")))
        return false;
    notes_add_gpu(notes, name, 0, false);
    return true;
}
