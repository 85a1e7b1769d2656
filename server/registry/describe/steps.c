#include "registry/describe/steps.h"

#include "registry/files/file_link.h"
#include "registry/index/exact_view.h"

const char *steps_trusted_host(const struct url *base)
{
    return base->secure || url_is_loopback(base) ? NULL : base->host;
}

static const char *pip_install(struct arena *arena, const struct url *base)
{
    const char *host = steps_trusted_host(base);

    return host ? text_format(arena, "pip install --trusted-host %s", text_shell_word(arena, host))
                : "pip install";
}

const char *steps_index_url(struct arena *arena, const struct url *base,
                            const struct selectors *view)
{
    return text_format(arena, "%s%s", base->text, selectors_index_path(arena, view));
}

const char *steps_pip_command(struct arena *arena, const struct url *base,
                              const struct selectors *view)
{
    return text_format(arena, "%s --index-url %s", pip_install(arena, base),
                       text_shell_word(arena, steps_index_url(arena, base, view)));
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

const char *steps_wanted(const struct op *op, const struct build *build, bool through_view)
{
    const struct filename *name = &build->package.name;

    if (through_view)
        return text_format(op->arena, "%s==%s", name->project,
                           version_text(op->arena, &name->version));
    return text_format(op->arena, "%s#sha256=%s", file_url(op, build->sha256, name->text),
                       build->sha256);
}

const char *steps_arguments(const struct op *op, const struct build *build, bool through_view)
{
    const char *pin = steps_torch_pin(op->arena, &build->package);

    return text_format(op->arena, "%s%s%s",
                       text_shell_word(op->arena, steps_wanted(op, build, through_view)),
                       pin ? " " : "", pin ? text_shell_word(op->arena, pin) : "");
}

const char *steps_for_pip(const struct op *op, const struct build *build,
                          const struct selectors *view)
{
    return text_format(op->arena, "%s %s",
                       view ? steps_pip_command(op->arena, &op->base, view)
                            : pip_install(op->arena, &op->base),
                       steps_arguments(op, build, view != NULL));
}

/* Saves it under a name made of its hash, which is safe in any command. */
static const char *download(const struct op *op, const char *sha256, const char *filename,
                            enum system system, const char **saved)
{
    struct arena *arena = op->arena;
    const char *url = file_url(op, sha256, filename);

    *saved = text_format(arena, "wheelyard-%.8s", sha256);
    return text_format(arena, "curl -fsS -o %s %s && echo '%s  %s' | %s -c -", *saved,
                       text_shell_word(arena, url), sha256, *saved,
                       system == SYSTEM_MACOS ? "shasum -a 256" : "sha256sum");
}

const char *steps_bundle_filename(struct arena *arena, const struct bundle *bundle)
{
    return text_format(arena, "%s-%s.tar", bundle->name, bundle->version);
}

const char *steps_for_bundle(const struct op *op, const struct bundle *bundle)
{
    enum system system = platform_tags_system(bundle->package.name.platform);
    const char *dest = text_shell_word(op->arena, bundle->dest), *saved;
    const char *fetch =
        download(op, bundle->sha256, steps_bundle_filename(op->arena, bundle), system, &saved);

    return text_format(op->arena,
                       "%s && sudo mkdir -p %s && sudo tar -xf %s -C %s --strip-components=1%s",
                       fetch, dest, saved, dest, system == SYSTEM_LINUX ? " && sudo ldconfig" : "");
}

const char *steps_for_patch(const struct op *op, const struct filename *name,
                            const struct advisory *advisory, const char *pip)
{
    const char *saved;
    const char *fetch = download(op, advisory->patch_sha256, text_base_name(advisory->target),
                                 platform_tags_system(name->platform), &saved);

    return text_format(op->arena, "%s && mv %s \"$(%s show %s | sed -n 's/^Location: //p')\"/%s",
                       fetch, saved, pip, name->project,
                       text_shell_word(op->arena, advisory->target));
}

bool steps_for(struct snapshot *snapshot, const struct build *build, struct bundles bundles,
               struct advisory_refs patched, struct strings *steps)
{
    const struct op *op = snapshot->op;
    AUTO_ARENA struct arena scratch = {0};
    struct selectors view;
    bool through_view;

    if (!exact_view_of(snapshot, &scratch, build, steps_requirements(&scratch, &build->package),
                       &view, &through_view))
        return false;
    *steps = (struct strings){0};
    EACH(bundle, bundles)
        PUSH(op->arena, *steps, steps_for_bundle(op, bundle));
    PUSH(op->arena, *steps, steps_for_pip(op, build, through_view ? &view : NULL));
    EACH(advisory, patched)
        PUSH(op->arena, *steps, steps_for_patch(op, &build->package.name, *advisory, "pip"));
    return true;
}
