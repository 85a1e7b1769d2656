#include "registry/describe/steps.h"

#include "base/digest.h"
#include "registry/describe/shell.h"
#include "registry/files/file_link.h"

#define SAVED "wheelyard-%.8s"
#define PIP_INSTALL "pip install"

/* Saves it under a name made of its hash, which is safe in any command, and goes on if it is whole.
 */
static const char *download_then(const struct op *op, const char *sha256, const char *filename,
                                 enum system system, const char *then)
{
    const char *url = shell_word(op, system, file_url(op, sha256, filename));

    if (system == SYSTEM_WINDOWS)
        return text_format(op->arena,
                           "curl.exe -fsS -o " SAVED " %s; if ((Get-FileHash " SAVED
                           ").Hash -ne '%s') { throw 'wrong hash' }; %s",
                           sha256, url, sha256, sha256, then);
    return text_format(
        op->arena, "curl -fsS -o " SAVED " %s && echo '%s  " SAVED "' | %s -c - && %s", sha256, url,
        sha256, sha256, system == SYSTEM_MACOS ? "shasum -a 256" : "sha256sum", then);
}

const char *steps_bundle_filename(struct arena *arena, const struct bundle *bundle)
{
    return text_format(arena, "%s-%s.tar", bundle->name, bundle->version);
}

const char *steps_for_bundle(const struct op *op, const struct bundle *bundle)
{
    enum system system = platform_tags_system(bundle->package.name.platform);
    const char *dest = text_shell_word(op->arena, bundle->dest);
    const char *unpack =
        system == SYSTEM_WINDOWS
            ? text_format(op->arena,
                          "$dest = Join-Path (python -c \"import sys; print(sys.prefix)\") "
                          "Library\\bin; mkdir -Force $dest; tar -xf " SAVED
                          " -C $dest --strip-components=1",
                          bundle->sha256)
            : text_format(op->arena,
                          "sudo mkdir -p %s && sudo tar -xf " SAVED " -C %s --strip-components=1%s",
                          dest, bundle->sha256, dest,
                          system == SYSTEM_LINUX ? " && sudo ldconfig" : "");

    return download_then(op, bundle->sha256, steps_bundle_filename(op->arena, bundle), system,
                         unpack);
}

/* `pip` is the command that can show where the project is installed. */
static const char *patch_command(const struct op *op, const struct plan_patch *patch,
                                 const char *pip)
{
    const struct filename *name = patch->wheel;
    const struct advisory *advisory = patch->advisory;
    enum system system = platform_tags_system(name->platform);
    const char *sha256 = advisory->patch_sha256;
    const char *move =
        system == SYSTEM_WINDOWS
            ? text_format(
                op->arena,
                "Move-Item -Force " SAVED
                " (Join-Path (%s show %s | Select-String '^Location: ').Line.Substring(10) %s)",
                sha256, pip, name->project, shell_powershell_quoted(op->arena, advisory->target))
            : text_format(op->arena,
                          "mv " SAVED " \"$(%s show %s | sed -n 's/^Location: //p')\"/%s", sha256,
                          pip, name->project, text_shell_word(op->arena, advisory->target));

    return download_then(op, sha256, text_base_name(advisory->target), system, move);
}

const char *steps_index_url(const struct op *op, const struct selectors *view)
{
    return text_format(op->arena, "%s%s", op->base.text, selectors_index_path(op->arena, view));
}

static void add_step(json_t *steps, const char *kind, const char *text)
{
    json_push(steps, "{ss so}", "kind", kind, "text", json_text(text));
}

/* Each of these pieces of a command begins with a space, unless it is empty. */
static const char *word(const struct plan *plan, const char *before, const char *text)
{
    return text_format(plan->op->arena, "%s %s", before, shell_word(plan->op, plan->system, text));
}

static const char *index_option(const struct plan *plan, const char *option)
{
    return plan->index == PLAN_VIEW ? word(plan, option, steps_index_url(plan->op, &plan->view))
                                    : "";
}

static bool needs_trusted_host(const struct op *op)
{
    return !op->base.secure && !url_is_loopback(&op->base);
}

static const char *pip_options(const struct plan *plan, bool with_index)
{
    const struct op *op = plan->op;

    return text_format(op->arena, "%s%s",
                       needs_trusted_host(op) ? word(plan, " --trusted-host", op->base.host) : "",
                       with_index ? index_option(plan, " --index-url") : "");
}

const char *steps_pip_command(const struct op *op, enum system system, const struct selectors *view)
{
    struct plan plan = {op, .view = *view, .system = system};

    return text_format(op->arena, PIP_INSTALL "%s", pip_options(&plan, true));
}

/* "NAME[EXTRAS]" alone, with "==VERSION" or with " @ URL"; or only the URL. The last two hold where
 * the plan goes by URL. */
enum form { AS_NAME, AS_VERSION, AS_NAMED_URL, AS_URL };

static const char *member_as(const struct plan *plan, const struct plan_member *member,
                             enum form form)
{
    struct arena *arena = plan->op->arena;
    const struct build *build = member->build;

    if (!build)
        return member->requirement;

    const char *name = build->package.name.project;
    if (member->extras && *member->extras)
        name = text_format(arena, "%s[%s]", name, member->extras);
    if (form == AS_NAME)
        return name;
    if (form == AS_VERSION || !plan->by_url)
        return text_format(arena, "%s==%s", name,
                           version_text(arena, &build->package.name.version));

    const char *url = file_url_of(plan->op, build);
    if (build_hash(build))
        url = text_format(arena, "%s#sha256=%s", url, build->key);
    return form == AS_URL && !(member->extras && *member->extras)
               ? url
               : text_format(arena, "%s @ %s", name, url);
}

static const char *member_words(const struct plan *plan, enum form form)
{
    struct buffer words = {.arena = plan->op->arena};

    EACH(member, plan->members)
        buffer_add(&words, word(plan, "", member_as(plan, member, form)));
    return buffer_text(&words);
}

static const char *other_words(const struct plan *plan)
{
    struct buffer words = {.arena = plan->op->arena};

    /* A marker takes either kind of quote, and cmd.exe only the other one around it. */
    EACH_STRING(other, plan->others)
        buffer_add(&words, word(plan, "", text_replace(words.arena, other, "\"", "'")));
    return buffer_text(&words);
}

static const char *command_of(const struct plan *plan, const char *program, const char *options,
                              enum form form)
{
    return text_format(plan->op->arena, "%s%s%s%s", program, options, member_words(plan, form),
                       other_words(plan));
}

/* Downloads the installer and runs it; its arguments follow. */
static const char *installer(const struct plan *plan)
{
    const struct op *op = plan->op;
    bool is_windows = plan->system == SYSTEM_WINDOWS;
    const char *url =
        text_format(op->arena, "%s/install.%s", op->base.text, is_windows ? "py" : "sh");

    return text_format(op->arena,
                       is_windows ? "curl.exe -fsS %s | python -" : "curl -fsS %s | sh -s --",
                       shell_word(op, plan->system, url));
}

/* An image with Python need not have curl. */
static const char *installer_in_image(const struct plan *plan)
{
    struct arena *arena = plan->op->arena;
    const char *url = text_format(arena, "%s/install.py", plan->op->base.text);
    const char *code = text_format(
        arena, "import os, urllib.request as web; exec(web.urlopen(web.Request(%s%s)).read())",
        json_to_text(arena, json_keep(arena, json_text(url)), JSON_ENSURE_ASCII),
        op_needs_token(plan->op)
            ? ", None, {\"Authorization\": \"Bearer \" + os.environ[\"WHEELYARD_TOKEN\"]}"
            : "");

    return text_format(arena, "python3 -c %s", text_shell_quoted(arena, code));
}

static const char *guarded(const struct plan *plan, const char *(*guard)(const struct plan *),
                           const char *command)
{
    struct arena *arena = plan->op->arena;

    if (plan->index != PLAN_GUARDED)
        return command;
    return text_format(arena, "%s%s %s", guard(plan),
                       word(plan, " --guard", selectors_index_path(arena, &plan->view)), command);
}

/* pip keeps whatever it has of a version, unless it is forced. */
static void add_replace(const struct plan *plan, const char *runner, json_t *steps)
{
    if (plan->replaces)
        add_step(steps, "replace",
                 text_format(plan->op->arena, "%s" PIP_INSTALL "%s --force-reinstall --no-deps%s",
                             runner, pip_options(plan, !plan->by_url), member_words(plan, AS_URL)));
}

/* So does uv, unless it is given another URL. */
static const char *uv_options(const struct plan *plan)
{
    struct buffer options = {.arena = plan->op->arena};

    if (plan->is_variant)
        buffer_add(&options, " --preview-features wheel-variants");
    buffer_add(&options, index_option(plan, " --default-index"));
    EACH(member, plan->members)
        if (plan->is_variant || (plan->replaces && !plan->by_url))
            buffer_format(&options, " --reinstall-package %s", member->build->package.name.project);
    return buffer_text(&options);
}

static void with_pip(const struct plan *plan, json_t *steps)
{
    add_replace(plan, "", steps);
    add_step(steps, "install",
             guarded(plan, installer,
                     command_of(plan, PIP_INSTALL, pip_options(plan, true),
                                plan->replaces ? AS_VERSION : AS_URL)));
}

static void with_uv(const struct plan *plan, json_t *steps)
{
    add_step(steps, "install",
             guarded(plan, installer,
                     command_of(plan, "uv " PIP_INSTALL, uv_options(plan), AS_NAMED_URL)));
}

static void with_pylock(const struct plan *plan, json_t *steps)
{
    add_step(steps, "lock",
             guarded(plan, installer,
                     command_of(plan, "pip lock -o pylock.toml", pip_options(plan, true),
                                AS_NAMED_URL)));
}

/* An image is built as root, and keeps what a plain variable held. */
static void to_dockerfile(const struct plan *plan, json_t *steps)
{
    struct arena *arena = plan->op->arena;
    const char *secret = op_needs_token(plan->op)
                             ? "--mount=type=secret,id=WHEELYARD_TOKEN,env=WHEELYARD_TOKEN "
                             : "";

    EACH_JSON(step, steps) {
        const char *command = text_replace(arena, json_text_at(step, "text"), "&& sudo ", "&& ");
        json_put(step, "text", json_sprintf("RUN %s%s", secret, command));
        json_put_text(step, "kind", "Dockerfile");
    }
}

static void with_dockerfile(const struct plan *plan, json_t *steps)
{
    add_step(steps, "install",
             guarded(plan, installer_in_image,
                     command_of(plan, PIP_INSTALL " --no-cache-dir", pip_options(plan, true),
                                AS_NAMED_URL)));
}

static void with_requirements(const struct plan *plan, json_t *steps)
{
    const struct op *op = plan->op;
    struct strings lines = {0};

    if (needs_trusted_host(op))
        PUSH_FORMAT(op->arena, lines, "--trusted-host %s", op->base.host);
    if (plan->index == PLAN_VIEW)
        PUSH_FORMAT(op->arena, lines, "--index-url %s", steps_index_url(op, &plan->view));
    EACH(member, plan->members)
        PUSH(op->arena, lines, member_as(plan, member, AS_NAMED_URL));
    PUSH_ALL(op->arena, lines, plan->others);
    EACH(line, lines)
        *line = shell_with_token(op, *line, "${WHEELYARD_TOKEN}");
    add_step(steps, "requirements.txt", strings_join(op->arena, lines, "\n"));
    add_replace(plan, "", steps);
    add_step(steps, "install", guarded(plan, installer, PIP_INSTALL " -r requirements.txt"));
}

/* uv's projects and Poetry write their addresses into files, where no token belongs. So this stores
 * the token, and gives the plan as on a public server. */
static struct plan log_in(const struct plan *plan, json_t *steps)
{
    static struct registry public_server;
    struct op *op = ARENA_NEW(plan->op->arena, struct op);
    struct plan tokenless = *plan;

    *op = *plan->op;
    if (op_needs_token(op))
        add_step(steps, "login",
                 text_format(op->arena,
                             plan->system == SYSTEM_WINDOWS
                                 ? "Add-Content $HOME\\_netrc \"machine %s login __token__ "
                                   "password $env:WHEELYARD_TOKEN\""
                                 : "(umask 077 && echo \"machine %s login __token__ password "
                                   "$WHEELYARD_TOKEN\" >>~/.netrc)",
                             op->base.host));
    op->registry = &public_server;
    op->sees_private = false;
    tokenless.op = op;
    /* Without requirements, the project's other indexes can stay as they are. */
    if (!plan->has_requirements)
        tokenless.index = PLAN_OWN;
    return tokenless;
}

/* Poetry's cache goes by the name, so each view needs its own. */
static const char *index_name(struct arena *arena, const char *url)
{
    return text_format(arena, "wheelyard-%.6s", digest_sha256(arena, url, strlen(url)));
}

/* JSON's strings are TOML's too. */
static const char *toml_string(struct arena *arena, const char *text)
{
    return json_to_text(arena, json_keep(arena, json_text(text)), 0);
}

static void with_uv_project(const struct plan *given, json_t *steps)
{
    struct plan plan = log_in(given, steps);
    struct arena *arena = plan.op->arena;
    const char *url = steps_index_url(plan.op, &plan.view), *name = index_name(arena, url);
    struct buffer sources = {.arena = arena};
    struct strings wanted = {0};

    EACH(member, plan.members) {
        PUSH(arena, wanted,
             toml_string(arena, member_as(&plan, member, plan.by_url ? AS_NAME : AS_VERSION)));
        /* uv refuses a hash here; the URL names the bytes, and its lock records them. */
        buffer_format(&sources, "\n%s = { %s = %s }", member->build->package.name.project,
                      plan.by_url ? "url" : "index",
                      toml_string(arena, plan.by_url ? file_url_of(plan.op, member->build) : name));
    }
    EACH_STRING(other, plan.others)
        PUSH(arena, wanted, toml_string(arena, other));
    if (plan.index == PLAN_VIEW || !plan.by_url)
        buffer_format(&sources, "\n\n[[tool.uv.index]]\nname = \"%s\"\nurl = %s\n%s = true", name,
                      toml_string(arena, url), plan.index == PLAN_VIEW ? "default" : "explicit");
    add_step(steps, "pyproject.toml",
             text_format(arena, "[project]\ndependencies = [%s]\n\n[tool.uv.sources]%s",
                         strings_join(arena, wanted, ", "), buffer_text(&sources)));
    /* $UV_DEFAULT_INDEX would prevail over the file, so the command names the index too. */
    add_step(steps, "install", text_format(arena, "uv sync%s", uv_options(&plan)));
}

static void with_poetry(const struct plan *given, json_t *steps)
{
    struct plan plan = log_in(given, steps);
    struct arena *arena = plan.op->arena;
    const char *url = steps_index_url(plan.op, &plan.view), *name = index_name(arena, url);
    struct strings lines = {0};

    if (plan.index == PLAN_VIEW || !plan.by_url)
        PUSH_FORMAT(arena, lines, "poetry source add --priority=%s %s%s",
                    plan.index == PLAN_VIEW ? "primary" : "supplemental", name,
                    word(&plan, "", url));
    if (plan.members.count)
        PUSH_FORMAT(arena, lines, "poetry add%s%s",
                    plan.by_url ? "" : word(&plan, " --source", name),
                    member_words(&plan, AS_NAMED_URL));
    if (plan.others.count)
        PUSH_FORMAT(arena, lines, "poetry add%s", other_words(&plan));
    add_step(steps, "install", strings_join(arena, lines, "\n"));
    add_replace(given, "poetry run ", steps);
}

const char *steps_script(const struct op *op, enum system system, const char *requirement)
{
    struct plan plan = {op, .system = system};

    return word(&plan, installer(&plan), requirement);
}

/* What the installer can detect is left to it, so that it refuses a machine that does not fit. For
 * one build, that is the torch too, and only its CUDA tells it from its twins. */
static void with_script(const struct plan *plan, json_t *steps)
{
    struct arena *arena = plan->op->arena;
    const char *before = "", *members = member_words(plan, AS_VERSION), *after = other_words(plan);

    if (!plan->is_stack) {
        struct facts facts = plan->members.items[0].build->package.facts;
        const char *key = facts_get(facts, CUDA_KEY) ? CUDA_KEY : "accelerator";
        if (facts_get(facts, key))
            before =
                word(plan, " --select", text_format(arena, "%s=%s", key, facts_get(facts, key)));
        members = word(plan, "", plan_version_pin(arena, &plan->members.items[0].build->package));
        after = "";
    }
    add_step(steps, "script",
             text_format(arena, "%s%s%s%s", installer(plan), before, members, after));
}

static const struct tool {
    const char *name;
    void (*add_steps)(const struct plan *plan, json_t *steps);
    const char *pip; /* finds the files to patch; NULL if it has no steps for bundles and patches */
    bool records_index; /* so the installer cannot guard it */
} tools[] = {
    {"pip", with_pip, "pip", false},
    {"script", with_script, NULL, false},
    {"uv", with_uv, "uv pip", false},
    {"uv-project", with_uv_project, "uv pip", true},
    {"poetry", with_poetry, "poetry run pip", true},
    {"requirements", with_requirements, "pip", false},
    {"pylock", with_pylock, NULL, false},
    {"dockerfile", with_dockerfile, "pip", false},
};

static bool suits(const struct tool *tool, const struct plan *plan)
{
    if (plan->is_variant)
        return tool->add_steps == with_uv;
    if (tool->add_steps == with_script)
        return plan->suits_installer;
    if (tool->add_steps == with_dockerfile)
        return plan->system == SYSTEM_LINUX || plan->system == SYSTEM_ANY;
    return !tool->records_index || plan->index != PLAN_GUARDED;
}

static json_t *steps_of(const struct tool *tool, const struct plan *plan)
{
    json_t *steps = json_keep(plan->op->arena, json_array());

    EACH(bundle, plan->bundles)
        if (tool->pip)
            add_step(steps, "bundle", steps_for_bundle(plan->op, bundle));
    tool->add_steps(plan, steps);
    EACH(patch, plan->patches)
        if (tool->pip)
            add_step(steps, "patch", patch_command(plan->op, patch, tool->pip));
    if (tool->add_steps == with_dockerfile)
        to_dockerfile(plan, steps);
    return steps;
}

json_t *steps_for_tools(const struct plan *plan)
{
    json_t *all = json_array();

    EACH_OF(tool, tools)
        if (suits(tool, plan))
            json_push(all, "{ss sO}", "tool", tool->name, "steps", steps_of(tool, plan));
    return all;
}

json_t *steps_lines(const struct plan *plan, const char *name)
{
    json_t *lines = json_array(), *steps = NULL;

    EACH_OF(tool, tools)
        if (text_equal(tool->name, plan->is_variant ? "uv" : name))
            steps = steps_of(tool, plan);
    EACH_JSON(step, steps)
        json_array_append(lines, json_object_get(step, "text"));
    return lines;
}
