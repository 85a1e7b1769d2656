#include "inspect/inspect.h"

#include <stdio.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/log.h"
#include "base/message.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "compat/fit.h"

static void print_readable(struct arena *arena, json_t *build)
{
    json_t *sources = json_object_get(build, "sources");

    EACH_MEMBER(key, value, build) {
        const char *source = json_text_at(sources, key);
        if (!text_is_one_of(key, "labels sources warnings"))
            output_line("%-16s %s%s", key, output_value(arena, value, "unknown"),
                        source ? text_format(arena, "  (%s)", source) : "");
    }
    EACH_MEMBER(key, value, json_object_get(build, "labels")) {
        const char *label = text_format(arena, LABEL_PREFIX "%s", key);
        output_line("%-16s %s  (%s)", label, json_string_value(value),
                    json_text_at(sources, label));
    }
    output_warnings(build);
}

static void add_phrase(struct buffer *out, const char *words, const json_t *value)
{
    if (json_is_string(value) || json_array_size(value))
        buffer_format(out, "%s%s", words, output_value(out->arena, value, ""));
}

static void print_summary(struct arena *arena, json_t *build)
{
    enum accelerator maker = accelerator_named(json_text_at(build, "accelerator"));
    struct buffer out = {.arena = arena};

    buffer_format(&out, "%s %s: ", json_text_at(build, "project"), json_text_at(build, "version"));
    if (accelerator_is_gpu(maker)) {
        buffer_format(&out, "built for %s", accelerators[maker].title);
        add_phrase(&out, " ", json_object_get(build, accelerators[maker].name));
    } else {
        buffer_add(&out, maker ? "built for the CPU" : "no sign of a GPU");
    }
    add_phrase(&out, "; compute capability ", json_object_get(build, "sass"));
    add_phrase(&out, "; PTX ", json_object_get(build, "ptx"));
    add_phrase(&out, "; targets ", json_object_get(build, "gfx"));
    add_phrase(&out, "; torch ", json_object_get(json_object_get(build, "labels"), "torch"));
    add_phrase(&out, "; Python ", json_object_get(build, "python"));
    add_phrase(&out, "; platform ", json_object_get(build, "platform"));
    output_line("%s", buffer_text(&out));
}

static void print_verdict(struct arena *arena, const struct fit *fit)
{
    static const char *const sentences[] = {
        [VERDICT_YES] = "It runs on that machine",
        [VERDICT_JIT] = "It runs on that machine, after its kernels are compiled there",
        [VERDICT_PARTLY] = "Only part of it runs on that machine",
        [VERDICT_UNKNOWN] = "Whether it runs on that machine is not known",
        [VERDICT_NO] = "It does not run on that machine"};

    output_line("%s%s", sentences[fit->verdict], fit->reasons.count ? ":" : ".");
    EACH_STRING(reason, fit->reasons)
        output_line("  %s", message_words(arena, NULL, reason));
}

static bool inspect_path(struct invocation *invocation, const struct selectors *machine,
                         const char *path, size_t *misfits)
{
    AUTO_ARENA struct arena arena = {0};
    struct inspect_input input = {.filename = text_base_name(path),
                                  .scratch_folder = file_scratch_folder()};
    struct inspection inspection;
    AUTO_FD int fd = -1;

    if (!file_open(path, &fd, &input.size, invocation->err))
        return false;
    input.fd = fd;
    if (!inspect_in_child(&arena, &input, &inspection, invocation->err))
        return false;

    const char *sha256 = digest_file(&arena, DIGEST_SHA256, fd, input.size);
    if (!sha256)
        return FAIL_ERRNO(invocation->err, "cannot read %s", path);

    json_t *build = package_describe(&arena, NULL, &inspection.package, sha256, input.size);
    struct fit fit = fit_judge(&arena, machine, &inspection.package, (struct siblings){0});
    *misfits += fit.verdict == VERDICT_NO;
    if (command_flag(invocation, "json")) {
        if (machine->given.count) {
            json_put_text(build, "verdict", verdict_name(fit.verdict));
            json_put(build, "reasons", messages_json(NULL, fit.reasons));
        }
        if (command_flag(invocation, "exports"))
            json_put_text(build, "exports", inspection.package.torch_exports);
        output_json(build);
        return true;
    }
    print_summary(&arena, build);
    if (machine->given.count)
        print_verdict(&arena, &fit);
    print_readable(&arena, build);
    return true;
}

static bool inspect(struct invocation *invocation)
{
    size_t count = invocation->operands.count, failures = 0, misfits = 0;
    struct selectors machine;

    if (!command_selectors(invocation, &machine))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *path = invocation->operands.items[i];
        if (i && !command_flag(invocation, "json"))
            putchar('\n');
        if (inspect_path(invocation, &machine, path, &misfits))
            continue;
        if (count == 1)
            return false;
        log_line("%s: %s", path, invocation->err->message);
        failures++;
    }
    if (failures)
        return FAIL(invocation->err, ERROR_INVALID, "%zu of %zu files could not be read", failures,
                    count);
    return !misfits
           || FAIL(invocation->err, ERROR_INVALID, "%zu of %zu will not run on that machine",
                   misfits, count);
}

const struct command inspect_commands[] = {
    {"inspect", "FILE...", "Show what wheels were built for, and whether they run on a machine",
     FLAGS(SELECT_FLAG, JSON_FLAG,
           {"exports", .help = "with --json, add the hashes of the symbols that a torch exports"}),
     .run = inspect, .repository = REPOSITORY_UNUSED},
    {0}};
