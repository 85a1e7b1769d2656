#include "registry/describe/installers.h"

#include "base/buffer.h"
#include "base/digest.h"
#include "pkg/platform.h"
#include "registry/describe/shell.h"
#include "registry/describe/steps.h"
#include "registry/describe/supply.h"
#include "registry/files/file_link.h"

struct source {
    const struct op *op;
    const struct build *build;
    const char *project, *pin;
    struct steps_route route;
    const char *index, *index_name; /* of the route's view */
    const char *wanted;             /* as steps_wanted gives it */
    enum system system;
    bool replaces; /* a twin may be installed */
};

static void add_step(json_t *steps, const char *kind, const char *text)
{
    json_array_append_new(steps, json_pack("{ss so}", "kind", kind, "text", json_text(text)));
}

static void with_pip(const struct source *source, json_t *steps)
{
    struct strings lines = {0};

    steps_for_pip(source->op, source->build, source->route, source->replaces, &lines);
    EACH(line, lines)
        add_step(steps, source->replaces && line == lines.items ? "replace" : "install", *line);
}

static const char *word(const struct source *source, const char *text)
{
    return shell_word(source->op, source->system, text);
}

static const char *uv_replacing(const struct source *source)
{
    return source->replaces && source->route.by_name
               ? text_format(source->op->arena, " --reinstall-package %s", source->project)
               : "";
}

/* For tools that write their addresses into a project's files, where no token belongs. */
static void add_login(const struct source *source, json_t *steps)
{
    const struct op *op = source->op;

    if (op_needs_token(op))
        add_step(steps, "login",
                 text_format(op->arena,
                             source->system == SYSTEM_WINDOWS
                                 ? "Add-Content $HOME\\_netrc \"machine %s login __token__ "
                                   "password $env:WHEELYARD_TOKEN\""
                                 : "(umask 077 && echo \"machine %s login __token__ password "
                                   "$WHEELYARD_TOKEN\" >>~/.netrc)",
                             op->base.host));
}

static void add_install(const struct source *source, json_t *steps, const char *command)
{
    add_step(steps, "install",
             steps_guarded(source->op, source->system, source->route.guard, command));
}

static void with_uv(const struct source *source, json_t *steps)
{
    const struct op *op = source->op;

    add_install(source, steps,
                text_format(op->arena, "uv pip install%s%s %s",
                            steps_uv_index(op, source->system, source->route.view),
                            uv_replacing(source),
                            steps_arguments(op, source->build, source->route.by_name)));
}

static const char *word_without_token(const struct source *source, const char *text)
{
    struct op op = *source->op;

    op.registry = &(struct registry){0};
    op.sees_private = false;
    return shell_word(&op, source->system, text);
}

/* A project's other indexes would be asked for what the build requires. */
static bool needs_sole_index(const struct source *source)
{
    return source->route.view && source->route.has_requirements;
}

/* JSON's strings are TOML's too. */
static const char *toml_string(struct arena *arena, const char *text)
{
    return json_to_text(arena, json_keep(arena, json_text(text)), 0);
}

static void with_uv_project(const struct source *source, json_t *steps)
{
    struct arena *arena = source->op->arena;
    struct buffer toml = {.arena = arena};

    buffer_format(&toml, "[project]\ndependencies = [%s",
                  toml_string(arena, source->route.by_name ? source->wanted : source->project));
    if (source->pin)
        buffer_format(&toml, ", %s", toml_string(arena, source->pin));
    buffer_format(&toml, "]\n\n[tool.uv.sources]\n%s = ", source->project);
    if (source->route.by_name)
        buffer_format(&toml, "{ index = \"%s\" }", source->index_name);
    else /* uv refuses a hash here; the URL names the bytes, and its lock records them. */
        buffer_format(&toml, "{ url = %s }",
                      toml_string(arena, file_url_of(source->op, source->build)));
    if (source->route.view)
        buffer_format(&toml, "\n\n[[tool.uv.index]]\nname = \"%s\"\nurl = %s%s", source->index_name,
                      toml_string(arena, source->index),
                      needs_sole_index(source) ? "\ndefault = true" : "");
    add_step(steps, "pyproject.toml", buffer_text(&toml));
    add_login(source, steps);
    /* $UV_DEFAULT_INDEX would prevail over the file. */
    const char *index =
        needs_sole_index(source)
            ? text_format(arena, " --default-index %s", word_without_token(source, source->index))
            : "";
    add_step(steps, "install", text_format(arena, "uv sync%s%s", index, uv_replacing(source)));
}

static void with_poetry(const struct source *source, json_t *steps)
{
    struct arena *arena = source->op->arena;
    struct buffer commands = {.arena = arena};

    if (source->route.view)
        buffer_format(&commands, "poetry source add --priority=%s %s %s\n",
                      needs_sole_index(source) ? "primary" : "supplemental", source->index_name,
                      word_without_token(source, source->index));
    buffer_add(&commands, "poetry add ");
    if (source->route.by_name)
        buffer_format(&commands, "--source %s ", source->index_name);
    buffer_add(&commands, word_without_token(source, source->wanted));
    if (source->pin)
        buffer_format(&commands, "\npoetry add %s", word(source, source->pin));
    add_login(source, steps);
    add_step(steps, "install", buffer_text(&commands));
    if (source->replaces)
        add_step(steps, "replace",
                 text_format(arena, "poetry run %s", steps_replace(source->op, source->build)));
}

static void with_requirements(const struct source *source, json_t *steps)
{
    const char *host = steps_trusted_host(&source->op->base);
    struct buffer text = {.arena = source->op->arena};

    if (host)
        buffer_format(&text, "--trusted-host %s\n", host);
    if (source->route.view)
        buffer_format(&text, "--index-url %s\n", source->index);
    if (source->route.by_name)
        buffer_add(&text, source->wanted);
    else
        buffer_format(&text, "%s @ %s", source->project, source->wanted);
    if (source->pin)
        buffer_format(&text, "\n%s", source->pin);
    add_step(steps, "requirements.txt",
             shell_with_token(source->op, buffer_text(&text), "${WHEELYARD_TOKEN}"));
    if (source->replaces)
        add_step(steps, "replace", steps_replace(source->op, source->build));
    add_install(source, steps, "pip install -r requirements.txt");
}

static const struct {
    const char *name, *pip;
    void (*add_steps)(const struct source *source, json_t *steps);
    bool records_index; /* so the installer cannot guard it */
} tools[] = {
    {"pip", "pip", with_pip, false},
    {"uv", "uv pip", with_uv, false},
    {"uv-project", "uv pip", with_uv_project, true},
    {"poetry", "poetry run pip", with_poetry, true},
    {"requirements", "pip", with_requirements, false},
};

const char *installers_script(const struct op *op, enum system system, const struct selectors *view,
                              const char *wanted)
{
    struct arena *arena = op->arena;
    struct buffer command = {.arena = arena};

    buffer_add(&command, steps_installer(op, system));
    EACH(selector, view->given)
        buffer_format(
            &command, " --select %s",
            shell_word(op, system, text_format(arena, "%s=%s", selector->key, selector->value)));
    buffer_format(&command, " %s", shell_word(op, system, wanted));
    return buffer_text(&command);
}

/* What the script can detect is left to it, so that it refuses a machine that does not fit. */
static json_t *describe_script(const struct source *source)
{
    struct arena *arena = source->op->arena;
    struct facts facts = source->build->package.facts;
    struct selectors choice = {0};
    json_t *steps = json_array();

    if (facts_get(facts, "cuda"))
        pairs_add(arena, &choice.given, "cuda", facts_get(facts, "cuda"));
    else if (facts_get(facts, "accelerator"))
        pairs_add(arena, &choice.given, "accelerator", facts_get(facts, "accelerator"));
    add_step(steps, "script",
             installers_script(source->op, source->system, &choice,
                               steps_wanted(source->op, source->build, true)));
    return json_pack("{ss so}", "tool", "script", "steps", steps);
}

static struct source source_of(const struct op *op, const struct build *build,
                               struct steps_route route)
{
    struct source source = {.op = op,
                            .build = build,
                            .project = build->package.name.project,
                            .pin = steps_torch_pin(op->arena, &build->package),
                            .route = route,
                            .system = steps_system_of(build),
                            .wanted = steps_wanted(op, build, route.by_name)};

    if (route.view) {
        source.index = steps_index_url(op->arena, &op->base, route.view);
        /* Poetry's cache goes by the name, so each view needs its own. */
        source.index_name =
            text_format(op->arena, "wheelyard-%.6s",
                        digest_sha256(op->arena, source.index, strlen(source.index)));
    }
    return source;
}

/* It picks only stable wheels. */
static bool script_installs(const struct entry *entry)
{
    const struct filename *name = &entry->build->package.name;

    return offer_recommends(entry->offer.standing) && filename_is_plain_wheel(name)
           && !entry->build->stage;
}

bool installers_describe(struct snapshot *snapshot, const struct entry *entry, bool files_only,
                         json_t **installers)
{
    const struct op *op = snapshot->op;
    const struct build *build = entry->build;
    const struct package *package = &build->package;
    struct advisory_refs patched;
    struct steps_route route;

    *installers = json_keep(op->arena, json_array());
    if (!offer_serves(entry->offer.standing))
        return true;
    if (!snapshot_load_bundles(snapshot) || !snapshot_patches(snapshot, entry, &patched)
        || !steps_route_of(snapshot, op->arena, build, files_only, &route))
        return false;

    struct source source = source_of(op, build, route);
    if (!steps_may_meet_twin(snapshot, build, &source.replaces))
        return false;

    struct bundles bundles = supply_for(op->arena, snapshot, package, source.project).bundles;
    EACH_OF(tool, tools) {
        if ((package->name.variant && tool->add_steps != with_uv)
            || (route.guard && tool->records_index))
            continue;
        json_t *steps = json_array();
        EACH(bundle, bundles)
            add_step(steps, "bundle", steps_for_bundle(op, bundle));
        (package->name.variant ? with_pip : tool->add_steps)(&source, steps);
        EACH(advisory, patched)
            add_step(steps, "patch", steps_for_patch(op, &package->name, *advisory, tool->pip));
        json_array_append_new(*installers,
                              json_pack("{ss so}", "tool", tool->name, "steps", steps));
    }
    if (!files_only && script_installs(entry))
        json_array_insert_new(*installers, 1, describe_script(&source));
    return true;
}
