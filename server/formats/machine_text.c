#include "formats/machine_text.h"

#include "base/message.h"
#include "formats/build_config.h"
#include "formats/machine_notes.h"
#include "pkg/gfx.h"

enum { MAX_LINE = 3000, MAX_LINES = 5000 };

struct reading {
    struct notes notes;
    struct machine *machine;
    bool said_no_gpu; /* gpu=none */
    bool typed_gfx;
    struct strings typed_names; /* under gpu= */
};

static bool is_key(const char *word)
{
    size_t size = strcspn(word, "=");

    /* A second sign makes it a package with its version. */
    return word[size] == '=' && !strchr(word + size + 1, '=') && size
           && strspn(word, LOWER_CASE DIGITS "._") == size && !strchr(DIGITS, *word);
}

static bool add_selector(struct reading *reading, struct pair selector, struct error *err)
{
    struct arena *arena = reading->notes.arena;
    struct strings names = text_split(arena, selector.value, ",");
    struct targets targets = {0};

    if (text_equal(selector.key, "cc")) {
        if (!targets_parse(arena, selector.value, &targets, err))
            return false;
        EACH(target, targets)
            notes_add_gpu(&reading->notes, NULL, target->capability, false);
    } else if (!text_is_one_of(selector.key, "gpu gfx")) {
        return !*selector.value
               || selectors_add(arena, &reading->machine->selectors, selector.key, selector.value,
                                err);
    } else if (text_equal(selector.key, "gpu")
               && text_equal(text_lower(arena, selector.value), "none")) {
        reading->said_no_gpu = true;
    } else if (text_equal(selector.key, "gfx")) {
        struct selectors alone = {0};
        if (*selector.value && !selectors_add(arena, &alone, "gfx", selector.value, err))
            return false;
        EACH_STRING(gfx, alone.gfx)
            notes_add_gfx(&reading->notes, gfx);
        reading->typed_gfx = true;
    } else {
        EACH_STRING(name, names) {
            notes_add_gpu(&reading->notes, name, 0, false);
            PUSH(arena, reading->typed_names, text_trim(arena, name));
        }
    }
    return true;
}

/* "gpu=GeForce GTX 970 cuda=9.0": a value runs up to the next key. */
static bool read_selectors(struct reading *reading, struct strings words, struct error *err)
{
    struct arena *arena = reading->notes.arena;

    for (size_t first = 0, end; first < words.count; first = end) {
        for (end = first + 1; end < words.count && !is_key(words.items[end]);)
            end++;
        char *key = strings_join(arena, (struct strings){words.items + first, end - first}, " "),
             *sign = strchrnul(key, '=');
        *sign = '\0';
        if (!add_selector(reading, (struct pair){key, text_replace(arena, sign + 1, "\"", "")},
                          err))
            return false;
    }
    return true;
}

/* A line of nothing but short forms, such as "cu118 sm_86". */
static bool read_short_forms(struct notes *notes, struct strings words)
{
    struct selectors found = {0};

    if (!selectors_add_path(notes->arena, &found, words, ERROR_IGNORED))
        return false;
    EACH(selector, found.given)
        if (!text_is_one_of(selector->key, "cc gfx"))
            PUSH(notes->arena, notes->stated, *selector);
    EACH(target, found.capabilities)
        notes_add_gpu(notes, NULL, target->capability, false);
    EACH_STRING(gfx, found.gfx)
        notes_add_gfx(notes, gfx);
    return true;
}

static bool read_line(struct reading *reading, const char *raw, struct error *err)
{
    struct notes *notes = &reading->notes;
    /* Quoting, list marks and a prompt's sign may stand in front. */
    const char *line =
        text_trim(notes->arena, text_slice(notes->arena, raw, strnlen(raw, MAX_LINE)));
    line += strspn(line, ">$%*` \t");
    struct strings words = text_split(notes->arena, line, " \t&/");

    /* Excel names a file's separator in a line such as "sep=;". */
    if (words.count && is_key(words.items[0]) && !text_starts(line, "sep="))
        return read_selectors(reading, words, err);
    if (!notes_read_unsloth_line(notes, line) && !notes_read_intel_line(notes, line)
        && !notes_read_report_line(notes, line) && !notes_read_package_line(notes, line)
        && !notes_read_amd_line(notes, line) && !notes_read_version_line(notes, line)
        && !notes_read_labelled_line(notes, line) && !notes_read_gpu_line(notes, line)
        && !read_short_forms(notes, words) && !notes_read_bare_name(notes, line))
        notes_read_typed_line(notes, line);
    return true;
}

/* A configuration tells of the machine that it was made on, so any tool's output counts first. */
static void read_build_config(struct notes *notes, const char *text)
{
    struct pairs settings = {0};
    struct targets targets = {0};
    struct error ignored;

    if (!build_config_parse(notes->arena, text, &settings, &ignored))
        return;
    struct pairs declared = build_config_declaration(notes->arena, settings);
    const char *capabilities = pairs_get(declared, "cc");
    EACH(field, declared)
        if (text_is_one_of(field->key, "cuda cudnn"))
            pairs_add(notes->arena, &notes->hinted,
                      text_equal(field->key, "cuda") ? "toolkit" : "cudnn", field->value);
    if (capabilities && !notes->sightings.count
        && targets_parse(notes->arena, capabilities, &targets, &ignored))
        EACH(target, targets)
            notes_add_gpu(notes, NULL, target->capability, false);
}

static bool is_same_gpu(const struct sighting *part, const char *name)
{
    const char *own = text_after(part->name, "NVIDIA "), *other = text_after(name, "NVIDIA ");

    own = own ? own : part->name;
    other = other ? other : name;
    return part->cut ? text_starts(other, own) || text_starts(name, part->name)
                     : text_equal(other, own);
}

/* Does another line say more about the same GPU? A capability without a name answers for any. */
static bool is_superseded(const struct notes *notes, const struct sighting *sighting,
                          bool is_unclear)
{
    EACH(other, notes->sightings) {
        if (other == sighting || other->cut || sighting->capability || sighting->gfx)
            continue;
        if (other->gfx
            && !(strcasestr(sighting->name, "amd") || strcasestr(sighting->name, "radeon")))
            continue;
        /* A board's name is not that of its GPU. */
        if (is_unclear && other->capability && strstr(sighting->name, "Jetson"))
            return true;
        if (other->name ? is_same_gpu(sighting, other->name) && (other->capability || sighting->cut)
                        : is_unclear)
            return true;
    }
    return false;
}

static bool is_same_kind(struct arena *arena, struct gpu one, struct gpu other)
{
    if (one.gfx && other.gfx)
        return text_equal(gfx_processor(arena, one.gfx), gfx_processor(arena, other.gfx));
    return one.capability && one.capability == other.capability;
}

/* Whether the machine has it already, in which case it learns what is new. */
static bool merge_gpu(struct arena *arena, struct machine *machine, struct machine_gpu gpu)
{
    EACH(known, machine->gpus) {
        if (!is_same_kind(arena, known->kind, gpu.kind))
            continue;
        if (gpu.kind.gfx) {
            known->name = known->name ? known->name : gpu.name;
            known->kind = strlen(gpu.kind.gfx) > strlen(known->kind.gfx) ? gpu.kind : known->kind;
        }
        if (gpu.kind.gfx || !gpu.name
            || (known->name && is_same_gpu(&(struct sighting){.name = gpu.name}, known->name)))
            return true;
    }
    return false;
}

/* A typed GPU answers the question about a name that a tool left unclear. */
static bool is_answered(const struct reading *reading, const struct sighting *unclear)
{
    EACH_STRING(typed, reading->typed_names)
        if (!unclear->cut && text_starts(typed, unclear->name))
            return false;
    return reading->typed_names.count || reading->said_no_gpu;
}

static void settle_gpu(struct reading *reading, const struct sighting *sighting)
{
    struct notes *notes = &reading->notes;
    struct machine *machine = reading->machine;
    struct arena *arena = notes->arena;
    struct machine_gpu gpu = {sighting->name, {.capability = sighting->capability, sighting->gfx}};
    struct error problem;
    bool is_clear =
        gpu.kind.capability || gpu.kind.gfx
        || (sighting->cut ? FAIL_SAYING(&problem, ERROR_INVALID, "refusal.cut-name", gpu.name)
                          : gpu_named(arena, gpu.name, &gpu.kind, &problem));

    if ((!is_clear && is_answered(reading, sighting)) || is_superseded(notes, sighting, !is_clear)
        || merge_gpu(arena, machine, gpu))
        return;
    PUSH(arena, machine->gpus, gpu);
    if (!is_clear)
        strings_add(arena, &machine->questions,
                    SAY(arena, "question.gpu", problem.said, SAID("part.paste")));
}

static const char *intel_named(const struct machine *machine, enum intel_gpu kind)
{
    EACH(gpu, machine->gpus)
        if (gpu->kind.intel == kind)
            return gpu->name;
    return NULL;
}

/* A paste may show a laptop's own graphics, and of its other GPU only the software. */
static bool has_other_software(const struct reading *reading)
{
    struct arena *arena = reading->notes.arena;
    const struct selectors *typed = &reading->machine->selectors;
    struct pairs stated = reading->notes.stated;
    struct torch torch = typed->torch;

    if (!torch.release.count && pairs_get(stated, "torch")
        && !torch_parse(arena, pairs_get(stated, "torch"), &torch))
        return false;
    if (torch.channel.accelerator == ACCELERATOR_XPU)
        return false;
    return typed->names_gpu || accelerator_is_gpu(torch.channel.accelerator)
           || pairs_without(arena, stated, "toolkit cudnn driver driver_cuda rocm").count
                  < stated.count;
}

/* The name of the ablest that counts; or NULL. */
static const char *intel_gpu(const struct reading *reading)
{
    enum intel_gpu least = has_other_software(reading) ? INTEL_CARD : INTEL_PLAIN;

    for (enum intel_gpu kind = INTEL_CARD; kind >= least; kind--)
        if (intel_named(reading->machine, kind))
            return intel_named(reading->machine, kind);
    return NULL;
}

/* Beside a card, nobody computes on a processor's own graphics; nor on AMD's beside NVIDIA's,
 * nor on Intel's beside either. */
static struct pairs gpu_selectors(const struct reading *reading)
{
    struct arena *arena = reading->notes.arena;
    struct targets capabilities = {0};
    struct strings cards = {0}, integrated = {0};
    struct pairs found = {0};

    EACH(gpu, reading->machine->gpus) {
        if (gpu->kind.capability)
            targets_add(arena, &capabilities, (struct target){.capability = gpu->kind.capability});
        if (gpu->kind.gfx)
            strings_add(arena,
                        gpu_is_integrated(gpu->kind.gfx) && !reading->typed_gfx ? &integrated
                                                                                : &cards,
                        gpu->kind.gfx);
    }
    const char *intel = intel_gpu(reading);
    if (intel && !capabilities.count && !cards.count
        && (!integrated.count || intel_named(reading->machine, INTEL_CARD))) {
        pairs_add(arena, &found, "gpu", intel);
        return found;
    }
    if (capabilities.count)
        pairs_add(arena, &found, "cc", targets_text(arena, capabilities));
    if ((cards.count || integrated.count) && (!capabilities.count || reading->typed_gfx))
        pairs_add(arena, &found, "gfx", strings_join(arena, cards.count ? cards : integrated, ","));
    return found;
}

static void settle_selectors(struct reading *reading)
{
    struct arena *arena = reading->notes.arena;
    struct machine *machine = reading->machine;
    struct pairs found = gpu_selectors(reading);
    bool without_gpu =
        reading->said_no_gpu && !machine->gpus.count && !machine->selectors.names_gpu;
    bool is_amds = !pairs_get(found, "cc") && !pairs_get(found, "gpu")
                   && (pairs_get(found, "gfx")
                       || text_equal(selectors_get(&machine->selectors, "accelerator"), "rocm"));
    bool is_intels = pairs_get(found, "gpu");
    struct error ignored;

    if (reading->notes.cudnn_files.count == 1)
        pairs_add(arena, &reading->notes.hinted, "cudnn", reading->notes.cudnn_files.items[0]);
    machine->has_torch_installed = !selectors_get(&machine->selectors, "torch");
    PUSH_ALL(arena, found, reading->notes.stated);
    PUSH_ALL(arena, found, reading->notes.hinted);
    /* Software for a GPU that the machine lacks is of no use. */
    if (without_gpu || is_amds || is_intels)
        found = pairs_without(arena, found, "toolkit cudnn driver driver_cuda");
    if (!is_amds && (without_gpu || is_intels || pairs_get(found, "cc")))
        found = pairs_without(arena, found, "rocm");
    if (without_gpu && !selectors_get(&machine->selectors, "accelerator"))
        pairs_add(arena, &found, "gpu", "none");
    /* What a tool printed and is no valid value is left unknown. */
    EACH(note, found)
        if (!selectors_get(&machine->selectors, note->key)
            && !selectors_add(arena, &machine->selectors, note->key, note->value, &ignored))
            continue;
}

bool machine_text_read(struct arena *arena, const char *text, struct machine *machine,
                       struct error *err)
{
    struct reading reading = {.notes.arena = arena, .machine = machine};
    struct strings lines = text_split(arena, text, "\r\n");

    *machine = (struct machine){0};
    reading.notes.has_rocm_torch = strstr(text, "ROCM_HOME") || strstr(text, "+rocm");
    if (lines.count > MAX_LINES)
        return FAIL_SAYING(err, ERROR_TOO_LARGE, "refusal.long-paste", PRINTED("%d", MAX_LINES),
                           SAID("part.paste"));
    EACH_STRING(line, lines)
        if (!read_line(&reading, line, err))
            return false;
    read_build_config(&reading.notes, text);
    EACH(sighting, reading.notes.sightings)
        settle_gpu(&reading, sighting);
    notes_finish_torch(&reading.notes);
    if (reading.notes.is_jetson) {
        pairs_add(arena, &reading.notes.hinted, "platform", "linux");
        pairs_add(arena, &reading.notes.hinted, "arch", "aarch64");
    }
    settle_selectors(&reading);
    if (!machine->gpus.count && !reading.said_no_gpu
        && (reading.notes.is_jetson || notes_mention_gpu(arena, text)))
        PUSH(arena, machine->questions,
             SAY(arena, "question.gpu", SAID("part.unread-gpu"), SAID("part.paste")));
    if (!machine->selectors.given.count && !machine->questions.count)
        PUSH(arena, machine->questions, SAY(arena, "question.machine", SAID("part.paste")));
    return true;
}

bool machine_on_cpu(struct arena *arena, const struct machine *machine, struct machine *on_cpu)
{
    *on_cpu = *machine;
    on_cpu->selectors = (struct selectors){0};
    return selectors_have_only_integrated(&machine->selectors)
           && selectors_add(arena, &on_cpu->selectors, "gpu", "none", ERROR_IGNORED)
           && selectors_add_query(arena, &on_cpu->selectors,
                                  pairs_without(arena, machine->selectors.given, "gpu gfx rocm"),
                                  ERROR_IGNORED);
}
