#include "pages/find_questions.h"

#include "formats/machine_text.h"
#include "pages/frame.h"
#include "pkg/filename.h"

static const struct pair platforms[] = {{"linux-x86_64", "Linux x86-64"},
                                        {"linux-aarch64", "Linux Arm64"},
                                        {"windows-x86_64", "Windows x86-64"},
                                        {"macos-aarch64", "macOS Arm64"},
                                        {"macos-x86_64", "macOS x86-64"}};
static const char usual_pythons[] = "3.14 3.13 3.12 3.11 3.10 3.9";

static const char *with_lines(struct arena *arena, const char *text, struct pairs selectors)
{
    EACH(selector, selectors)
        text = text_format(arena, "%s\n%s=%s", text, selector->key,
                           text_one_line(arena, selector->value));
    return text;
}

bool find_questions_read(const struct page *page, const char **text)
{
    struct op *op = page->op;
    struct arena *arena = op->arena;
    const char *paste = frame_parameter(page, "text"), *system = frame_parameter(page, "platform"),
               *arch = system ? strchr(system, '-') : NULL,
               *python = frame_parameter(page, "python");
    struct pairs fields = {0};
    struct machine machine;

    if (arch)
        system = text_slice(arena, system, (size_t)(arch++ - system));
    fields = frame_query_with(arena, fields, "gpu", frame_parameter(page, "gpu"));
    fields = frame_query_with(arena, fields, "platform", system);
    fields = frame_query_with(arena, fields, "arch", arch);
    fields = frame_query_with(arena, fields, "python", python);
    if (!selectors_add_query(arena, &(struct selectors){0}, fields, op->err))
        return false;
    *text = with_lines(arena, paste ? paste : "", fields);
    /* A traceback's paths alone are no machine. */
    if (machine_text_read(arena, *text, &machine, ERROR_IGNORED) && machine.selectors.given.count)
        *text = with_lines(arena, *text, machine_text_implied(arena, *text, &machine));
    return true;
}

struct questions find_questions_of_machine(const json_t *machine)
{
    return (struct questions){.gpu = !json_array_size(json_object_get(machine, "cc"))
                                     && !json_text_at(machine, "gfx")
                                     && !json_text_at(machine, "gpu")};
}

static bool depends_on_python(struct arena *arena, const json_t *build, struct filename name)
{
    if (!strings_contain(name.python, "py3"))
        return true;
    EACH_PIECE(python, arena, usual_pythons, " ")
        if (!python_satisfies(dotted_parse(python), json_text_at(build, "requires_python")))
            return true;
    return false;
}

/* A PC is taken to be x86-64, and so is a Mac with a GPU of NVIDIA's. */
static bool depends_on_platform(const json_t *machine, struct filename name)
{
    const char *system = json_text_at(machine, "platform");
    bool is_usual = false;

    if (strings_contain(name.platform, "any"))
        return false;
    if (!system)
        return true;
    if (json_text_at(machine, "arch") || platform_system_named(system) == SYSTEM_OTHER)
        return false;
    if (text_equal(system, "macos"))
        return !json_array_size(json_object_get(machine, "cc"));
    EACH_STRING(tag, name.platform)
        is_usual |= (platform_parse(tag).arches & ARCH_X86_64) != 0;
    return !is_usual;
}

void find_questions_add_build(struct arena *arena, const json_t *machine, const json_t *build,
                              struct questions *open)
{
    struct filename name;

    if (!build
        || !filename_parse_variant(arena, json_text_at(build, "filename"), &name, ERROR_IGNORED))
        return;
    open->platform |= depends_on_platform(machine, name);
    open->python |= !json_text_at(machine, "python") && !json_text_at(machine, "abi")
                    && depends_on_python(arena, build, name);
}

void find_questions_show(const struct page *page, struct questions open, json_t *data)
{
    const char *given = frame_parameter(page, "platform");
    json_t *choices = json_array();

    EACH_OF(platform, platforms) {
        bool is_chosen = given && text_starts(platform->key, given);
        json_push(choices, "{ss ss sb}", "value", platform->key, "name", platform->value, "chosen",
                  is_chosen);
        if (is_chosen)
            given = NULL;
    }
    json_put(data, "platforms", choices);
    json_put(data, "pythons", json_texts(text_split(page->op->arena, usual_pythons, " ")));
    json_put_text(data, "given_gpu", frame_parameter(page, "gpu"));
    json_put_text(data, "given_python", frame_parameter(page, "python"));
    json_put_bool(data, "asks", find_questions_remain(open));
    json_put_bool(data, "asks_gpu", open.gpu);
    json_put_bool(data, "asks_platform", open.platform);
    json_put_bool(data, "asks_python", open.python);
}
