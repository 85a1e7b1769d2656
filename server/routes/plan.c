#include "routes/plan.h"

#include "base/buffer.h"
#include "base/utf8.h"
#include "registry/files/file_link.h"

enum { MAX_REJECTED = 5 };

#define LINE(out, ...) add_line((out), (const char *[]){__VA_ARGS__, NULL})

/* A NULL field ends the line. */
static void add_line(struct buffer *out, const char *const *fields)
{
    for (; *fields; fields++) {
        char *field = text_copy(out->arena, **fields ? *fields : "-");
        utf8_make_printable(field);
        buffer_format(out, "%s%c", field, fields[1] ? '\t' : '\n');
    }
}

static void say_each(struct buffer *out, const char *prefix, const json_t *texts)
{
    struct strings list = json_to_strings(out->arena, texts);

    EACH_STRING(text, list)
        LINE(out, "say", text_format(out->arena, "%s%s", prefix, text));
}

/* From the server's root, without a proxy's prefix, since the script has that in its base URL. */
static const char *path_of(struct buffer *out, const json_t *file, const char *filename)
{
    return file_link_path(
        out->arena, json_text_at(file, json_text_at(file, "key") ? "key" : "sha256"), filename);
}

static void say_machine(struct buffer *out, json_t *machine)
{
    struct strings words = {0};

    EACH_JSON(gpu, json_object_get(machine, "gpus")) {
        const char *name = json_text_at(gpu, "name"), *cc = json_text_at(gpu, "cc"),
                   *gfx = json_text_at(gpu, "gfx");
        if (cc || gfx)
            LINE(out, "say",
                 text_format(out->arena, "GPU: %s (%s%s)", name ? name : "unnamed",
                             cc ? "compute capability " : "", cc ? cc : gfx));
    }
    EACH_MEMBER(key, value, machine)
        if (json_is_string(value))
            PUSH(out->arena, words,
                 text_format(out->arena, "%s=%s", key, json_string_value(value)));
    LINE(out, "say", text_format(out->arena, "Machine: %s", strings_join(out->arena, words, " ")));
}

static void add_build(struct buffer *out, json_t *match, json_t *answer)
{
    json_t *build = json_object_get(match, "build"), *choice = json_object_get(answer, "choice");
    const char *cuda = json_text_at(build, "cuda"), *rocm = json_text_at(build, "rocm"),
               *module = json_text_at(choice, "module"), *pin = json_text_at(choice, "pin");

    LINE(out, "say",
         text_format(out->arena, "Best build: %s (%s%s, SHA-256 %.12s)",
                     json_text_at(build, "filename"),
                     cuda   ? "CUDA "
                     : rocm ? "ROCm "
                            : "",
                     cuda   ? cuda
                     : rocm ? rocm
                            : "no known CUDA",
                     json_text_at(build, "key")));
    say_each(out, "  Note: ", json_object_get(match, "reasons"));
    say_each(out,
             "  No bundle supplies this, so you must have it: ", json_object_get(build, "missing"));
    LINE(out, "wheel", json_text_at(build, "key"),
         path_of(out, build, json_text_at(build, "filename")), json_text_at(build, "filename"),
         json_text_at(build, "project"));
    if (module)
        LINE(out, "module", module);
    if (pin)
        LINE(out, "pin", pin);
    /* A script that reads this cannot keep the server's names from another index. */
    LINE(out, "index", json_text_at(answer, "index_url"));
    EACH_JSON(item, json_object_get(build, "bundles"))
        LINE(out, "bundle", json_text_at(item, "sha256"),
             path_of(out, item, json_text_at(item, "filename")), json_text_at(item, "dest"),
             json_text_at(item, "filename"));
    EACH_JSON(item, json_object_get(build, "advisories")) {
        json_t *patch = json_object_get(item, "patch");
        if (json_is_object(patch))
            LINE(out, "patch", json_text_at(patch, "sha256"),
                 path_of(out, patch, text_base_name(json_text_at(item, "target"))),
                 json_text_at(item, "target"));
    }
}

const char *plan_of_match(struct arena *arena, json_t *answer)
{
    json_t *best = json_array_get(json_object_get(answer, "matches"), 0);
    struct buffer out = {.arena = arena};

    say_machine(&out, json_object_get(answer, "machine"));
    say_each(&out, "", json_object_get(answer, "questions"));
    if (best)
        add_build(&out, best, answer);
    EACH_JSON(rejected, json_object_get(answer, "rejected"))
        if (!best && rejected_index < MAX_REJECTED)
            say_each(&out,
                     text_format(arena, "Not %s: ",
                                 json_text_at(json_object_get(rejected, "build"), "filename")),
                     json_object_get(rejected, "reasons"));
    say_each(&out, "", json_object_get(answer, "suggestions"));
    LINE(&out, "end");
    return buffer_text(&out);
}

const char *plan_of_findings(struct arena *arena, json_t *answer)
{
    struct buffer out = {.arena = arena};

    EACH_JSON(finding, json_object_get(answer, "findings")) {
        LINE(&out, "say", json_text_at(finding, "cause"));
        LINE(&out, "say", json_text_at(finding, "cure"));
        EACH_JSON(build, json_object_get(finding, "builds"))
            LINE(&out, "say",
                 text_format(arena, "  May help: %s (SHA-256 %.12s)",
                             json_text_at(build, "filename"), json_text_at(build, "key")));
    }
    if (!out.size)
        LINE(&out, "say", "The server does not know this error.");
    LINE(&out, "end");
    return buffer_text(&out);
}
