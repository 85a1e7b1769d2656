#include "registry/describe/steps.h"

#include "compat/stack.h"
#include "registry/describe/shell.h"
#include "registry/files/file_link.h"
#include "registry/index/exact_view.h"
#include "registry/index/rivals.h"

#define SAVED "wheelyard-%.8s"

const char *steps_trusted_host(const struct url *base)
{
    return base->secure || url_is_loopback(base) ? NULL : base->host;
}

enum system steps_system_of(const struct build *build)
{
    return platform_tags_system(build->package.name.platform);
}

const char *steps_index_url(struct arena *arena, const struct url *base,
                            const struct selectors *view)
{
    return text_format(arena, "%s%s", base->text, selectors_index_path(arena, view));
}

const char *steps_pip_command(const struct op *op, enum system system, const struct selectors *view)
{
    const char *host = steps_trusted_host(&op->base);

    return text_format(op->arena, "pip install%s%s%s%s", host ? " --trusted-host " : "",
                       host ? shell_word(op, system, host) : "", view ? " --index-url " : "",
                       view ? shell_word(op, system, steps_index_url(op->arena, &op->base, view))
                            : "");
}

const char *steps_uv_index(const struct op *op, enum system system, const struct selectors *view)
{
    if (!view)
        return "";
    return text_format(op->arena, " --default-index %s",
                       shell_word(op, system, steps_index_url(op->arena, &op->base, view)));
}

const char *steps_installer(const struct op *op, enum system system)
{
    bool is_windows = system == SYSTEM_WINDOWS;
    const char *url =
        text_format(op->arena, "%s/install.%s", op->base.text, is_windows ? "py" : "sh");

    return text_format(op->arena,
                       is_windows ? "curl.exe -fsS %s | python -" : "curl -fsS %s | sh -s --",
                       shell_word(op, system, url));
}

const char *steps_guarded(const struct op *op, enum system system, const struct selectors *view,
                          const char *command)
{
    if (!view)
        return command;
    return text_format(op->arena, "%s --guard %s %s", steps_installer(op, system),
                       shell_word(op, system, selectors_index_path(op->arena, view)), command);
}

const char *steps_torch_pin(struct arena *arena, const struct package *package)
{
    const struct fact *label = facts_find(package->facts, TORCH_LABEL);
    const char *releases = facts_get(package->facts, "torch_releases");
    struct torch torch;

    if (text_equal(package->name.project, TORCH_PROJECT)
        || (label && message_is(label->source, "source.required")))
        return NULL;
    if (!label || !torch_parse(arena, label->value, &torch))
        return releases ? text_format(arena, "torch%s", releases) : NULL;
    if (torch.and_later)
        return text_format(arena, "torch>=%s", dotted_text(arena, torch.release));
    return text_format(arena, "torch==%s.*", dotted_text(arena, torch.release));
}

struct strings steps_requirements(struct arena *arena, const struct package *package)
{
    const char *pin = steps_torch_pin(arena, package);
    struct strings requirements = {0};

    if (pin)
        PUSH(arena, requirements, pin);
    EACH_STRING(line, package->requires_dist)
        PUSH(arena, requirements, line);
    return requirements;
}

/* A static site has no installer, so its index is the only one where it has a required name. */
static bool route_without_installer(struct snapshot *snapshot, struct strings requirements,
                                    struct steps_route *route)
{
    static const struct selectors whole;
    bool are_free;

    if (!exact_view_are_free(snapshot->txn, requirements, &are_free))
        return false;
    route->view = are_free ? NULL : &whole;
    return true;
}

bool steps_route_of(struct snapshot *snapshot, struct arena *arena, const struct build *build,
                    bool files_only, struct steps_route *route)
{
    struct strings requirements = steps_requirements(arena, &build->package);
    struct exact_view *found = ARENA_NEW(arena, struct exact_view);
    bool is_sdist = build->package.name.kind != FILE_WHEEL;

    /* What an sdist or an unread file requires is not known. */
    *route = (struct steps_route){.has_requirements =
                                      requirements.count || is_sdist || !build_is_inspected(build)};
    if (files_only)
        return route_without_installer(snapshot, requirements, route);
    if (!exact_view_of(snapshot, arena, build, requirements, found))
        return false;
    route->by_name = found->is_exact && found->supplies && !build->package.name.variant;
    if (!route->by_name && !route->has_requirements)
        return true;
    if (route->by_name || (found->supplies && !is_sdist))
        route->view = &found->selectors;
    else
        route->guard = &found->selectors;
    return true;
}

const char *steps_wanted(const struct op *op, const struct build *build, bool through_view)
{
    const struct filename *name = &build->package.name;

    if (through_view)
        return text_format(op->arena, "%s==%s", name->project,
                           version_text(op->arena, &name->version));
    return build_hash(build)
               ? text_format(op->arena, "%s#sha256=%s", file_url_of(op, build), build->sha256)
               : file_url_of(op, build);
}

const char *steps_arguments(const struct op *op, const struct build *build, bool by_name)
{
    const char *pin = steps_torch_pin(op->arena, &build->package);
    enum system system = steps_system_of(build);

    return text_format(op->arena, "%s%s%s",
                       shell_word(op, system, steps_wanted(op, build, by_name)), pin ? " " : "",
                       pin ? shell_word(op, system, pin) : "");
}

bool steps_may_meet_twin(struct snapshot *snapshot, const struct build *build, bool *may)
{
    AUTO_ARENA struct arena scratch = {0};
    struct builds rivals = {0};

    *may = filename_is_plain_wheel(&build->package.name);
    if (!*may || stack_is_chosen_for(&build->package))
        return true;
    if (!rivals_find(snapshot, &scratch, build, &rivals))
        return false;
    *may = rivals.count != 1;
    return true;
}

const char *steps_replace(const struct op *op, const struct build *build)
{
    enum system system = steps_system_of(build);

    return text_format(op->arena, "%s " STEPS_REPLACING " %s", steps_pip_command(op, system, NULL),
                       shell_word(op, system, steps_wanted(op, build, false)));
}

void steps_for_pip(const struct op *op, const struct build *build, struct steps_route route,
                   bool replaces, struct strings *steps)
{
    enum system system = steps_system_of(build);
    const char *command;

    if (build->package.name.variant) {
        command = text_format(
            op->arena,
            "uv pip install --preview-features wheel-variants%s --reinstall-package %s %s",
            steps_uv_index(op, system, route.view), build->package.name.project,
            steps_arguments(op, build, false));
    } else {
        if (replaces)
            PUSH(op->arena, *steps, steps_replace(op, build));
        command = text_format(op->arena, "%s %s", steps_pip_command(op, system, route.view),
                              steps_arguments(op, build, route.by_name || replaces));
    }
    PUSH(op->arena, *steps, steps_guarded(op, system, route.guard, command));
}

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

const char *steps_for_patch(const struct op *op, const struct filename *name,
                            const struct advisory *advisory, const char *pip)
{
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

bool steps_for(struct snapshot *snapshot, const struct build *build, struct bundles bundles,
               struct advisory_refs patched, struct strings *steps)
{
    const struct op *op = snapshot->op;
    AUTO_ARENA struct arena scratch = {0};
    struct steps_route route;
    bool replaces;

    if (!steps_route_of(snapshot, &scratch, build, false, &route)
        || !steps_may_meet_twin(snapshot, build, &replaces))
        return false;
    *steps = (struct strings){0};
    EACH(bundle, bundles)
        PUSH(op->arena, *steps, steps_for_bundle(op, bundle));
    steps_for_pip(op, build, route, replaces, steps);
    EACH(advisory, patched)
        PUSH(op->arena, *steps,
             steps_for_patch(op, &build->package.name, *advisory,
                             build->package.name.variant ? "uv pip" : "pip"));
    return true;
}
