#include "registry/describe/set_steps.h"

#include "compat/stack.h"
#include "registry/describe/shell.h"
#include "registry/describe/steps.h"
#include "registry/describe/supply.h"

struct writing {
    const struct op *op;
    const struct set_steps *set;
    enum system system;
    const struct selectors *index, *guard; /* one is the view, as in struct steps_route */
    bool by_url;
    struct strings bundles, pip_patches, uv_patches;
};

enum form { BY_NAME, BY_URL, NAMED_URL };

static const char *members_as(const struct writing *writing, enum form form)
{
    struct arena *arena = writing->op->arena;
    struct buffer words = {.arena = arena};

    EACH(member, writing->set->members) {
        const struct filename *name = &member->build->package.name;
        const char *url = steps_wanted(writing->op, member->build, false),
                   *named = text_format(arena, *member->extras ? "%s[%s]" : "%s%s", name->project,
                                        member->extras);
        buffer_format(&words, " %s",
                      shell_word(writing->op, writing->system,
                                 form == BY_NAME || !writing->by_url ? text_format(
                                     arena, "%s==%s", named, version_text(arena, &name->version))
                                 : form == BY_URL ? url
                                                  : text_format(arena, "%s @ %s", named, url)));
    }
    return buffer_text(&words);
}

static const char *everything_as(const struct writing *writing, enum form form)
{
    struct arena *arena = writing->op->arena;
    struct buffer words = {.arena = arena};

    buffer_add(&words, members_as(writing, form));
    /* A marker takes either kind of quote, and cmd.exe only the other one around it. */
    EACH_STRING(other, writing->set->others)
        buffer_format(
            &words, " %s",
            shell_word(writing->op, writing->system, text_replace(arena, other, "\"", "'")));
    return buffer_text(&words);
}

static json_t *between_files(const struct writing *writing, const char *first, const char *second,
                             struct strings patches)
{
    json_t *lines = json_texts(writing->bundles);

    if (first)
        json_array_append_new(lines, json_text(first));
    json_array_append_new(lines, json_text(second));
    EACH_STRING(patch, patches)
        json_array_append_new(lines, json_text(patch));
    return lines;
}

static const char *guarded(const struct writing *writing, const char *command)
{
    return steps_guarded(writing->op, writing->system, writing->guard, command);
}

static json_t *with_pip(const struct writing *writing)
{
    const struct op *op = writing->op;
    const char *replace =
        text_format(op->arena, "%s " STEPS_REPLACING "%s",
                    steps_pip_command(op, writing->system, writing->by_url ? NULL : writing->index),
                    members_as(writing, BY_URL));

    return between_files(
        writing, writing->set->members.count ? replace : NULL,
        guarded(writing, text_format(op->arena, "%s%s",
                                     steps_pip_command(op, writing->system, writing->index),
                                     everything_as(writing, BY_NAME))),
        writing->pip_patches);
}

static json_t *with_uv(const struct writing *writing)
{
    const struct op *op = writing->op;
    struct buffer command = {.arena = op->arena};

    buffer_format(&command, "uv pip install%s",
                  steps_uv_index(op, writing->system, writing->index));
    EACH(member, writing->set->members)
        if (!writing->by_url)
            buffer_format(&command, " --reinstall-package %s", member->build->package.name.project);
    buffer_add(&command, everything_as(writing, NAMED_URL));
    return between_files(writing, NULL, guarded(writing, buffer_text(&command)),
                         writing->uv_patches);
}

/* An image with Python need not have curl. */
static const char *guarded_in_image(const struct writing *writing, const char *command)
{
    const struct op *op = writing->op;
    struct arena *arena = op->arena;

    if (!writing->guard)
        return command;

    const char *url = text_format(arena, "%s/install.py", op->base.text);
    const char *code = text_format(
        arena, "import os, urllib.request as web; exec(web.urlopen(web.Request(%s%s)).read())",
        json_to_text(arena, json_keep(arena, json_text(url)), JSON_ENSURE_ASCII),
        op_needs_token(op)
            ? ", None, {\"Authorization\": \"Bearer \" + os.environ[\"WHEELYARD_TOKEN\"]}"
            : "");
    return text_format(arena, "python3 -c %s --guard %s %s", text_shell_quoted(arena, code),
                       text_shell_word(arena, selectors_index_path(arena, writing->guard)),
                       command);
}

/* An image is built as root, and keeps what a plain variable held. */
static json_t *for_dockerfile(const struct writing *writing, const char *command)
{
    const struct op *op = writing->op;
    json_t *lines = json_array(),
           *steps =
               json_keep(op->arena, between_files(writing, NULL, guarded_in_image(writing, command),
                                                  writing->pip_patches));

    EACH_JSON(step, steps)
        json_array_append_new(
            lines,
            json_sprintf("RUN %s%s",
                         op_needs_token(op)
                             ? "--mount=type=secret,id=WHEELYARD_TOKEN,env=WHEELYARD_TOKEN "
                             : "",
                         text_replace(op->arena, json_string_value(step), "&& sudo ", "&& ")));
    return lines;
}

static bool add_files(struct snapshot *snapshot, const struct build *build, struct writing *writing)
{
    const struct op *op = snapshot->op;
    const struct filename *name = &build->package.name;
    struct advisory_refs patched;
    struct entry entry;

    if (!snapshot_load_bundles(snapshot) || !snapshot_enter(snapshot, build, &entry)
        || !snapshot_patches(snapshot, &entry, &patched))
        return false;

    struct bundles bundles =
        supply_for(op->arena, snapshot, &build->package, name->project).bundles;
    EACH(bundle, bundles)
        strings_add(op->arena, &writing->bundles, steps_for_bundle(op, bundle));
    EACH(advisory, patched) {
        PUSH(op->arena, writing->pip_patches, steps_for_patch(op, name, *advisory, "pip"));
        PUSH(op->arena, writing->uv_patches, steps_for_patch(op, name, *advisory, "uv pip"));
    }
    return true;
}

bool set_steps_describe(struct snapshot *snapshot, const struct set_steps *set, json_t **described)
{
    const struct op *op = snapshot->op;
    struct writing writing = {op, set, stack_platform_of(set->view).system,
                              .index = set->view_has_rest ? set->view : NULL,
                              .guard = set->view_has_rest ? NULL : set->view};

    /* Where the Python or the system is not known, pip picks the file from the view. */
    writing.by_url =
        !writing.index || (writing.system != SYSTEM_ANY && set->view->python.version.count);
    EACH(member, set->members) {
        if (writing.by_url && writing.system == SYSTEM_ANY)
            writing.system = steps_system_of(member->build);
        if (!add_files(snapshot, member->build, &writing))
            return false;
    }

    const char *options =
                   text_after(steps_pip_command(op, writing.system, writing.index), "pip install"),
               *wanted = everything_as(&writing, NAMED_URL);
    *described = json_keep(
        op->arena,
        json_pack("{so so s[o] so}", "pip", with_pip(&writing), "uv", with_uv(&writing), "pylock",
                  json_text(guarded(&writing, text_format(op->arena, "pip lock -o pylock.toml%s%s",
                                                          options, wanted))),
                  "dockerfile",
                  for_dockerfile(&writing, text_format(op->arena, "pip install --no-cache-dir%s%s",
                                                       options, wanted))));
    return true;
}
