#include "inspect/inspect.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"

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

static bool inspect(struct invocation *invocation)
{
    const char *path = invocation->operands.items[0], *scratch = getenv("TMPDIR");
    struct arena *arena = invocation->arena;
    struct inspect_input input = {.filename = text_base_name(path),
                                  .scratch_folder = scratch && *scratch ? scratch : "/tmp"};
    struct inspection inspection;
    AUTO_FD int fd = -1;

    if (!file_open(path, &fd, &input.size, invocation->err))
        return false;
    input.fd = fd;
    if (!inspect_in_child(arena, &input, &inspection, invocation->err))
        return false;
    const char *sha256 = digest_file(arena, DIGEST_SHA256, fd, input.size);
    if (!sha256)
        return FAIL_ERRNO(invocation->err, "cannot read %s", path);

    json_t *build = package_describe(arena, NULL, &inspection.package, sha256, input.size);
    if (command_flag(invocation, "json"))
        output_json(build);
    else
        print_readable(arena, build);
    return true;
}

const struct command inspect_command = {
    "inspect",         "FILE", "Show what a wheel was built for", FLAGS(JSON_FLAG),
    REPOSITORY_UNUSED, inspect};
