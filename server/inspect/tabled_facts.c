/* What the reference tables say of a wheel that has not been read. */
#include "compat/reference.h"
#include "compat/torch_builds.h"
#include "inspect/wheel_facts.h"
#include "pkg/specifier.h"

/* Projects whose minor version counts along with that of torch 2. */
static const struct {
    const char *project, *versions;
    int lead;
} companions[] = {{"torchvision", ">=0.15,<1", 15}, {"torchaudio", ">=2,<2.11", 0}};

static void offer_tabled(struct wheel *wheel, const char *key, const char *cell)
{
    if (cell)
        wheel_hint(wheel, key,
                   text_equal(cell, "none") ? "" : text_replace(wheel->arena, cell, " ", ","),
                   SAID("source.table"));
}

/* Others' builds are tagged linux_x86_64. So were PyTorch's own before 2.7, but with a channel. */
static bool is_official_torch(struct arena *arena, const struct filename *name)
{
    const char *tag = name->platform.items[0], *local = name->version.local;

    return text_ends(tag, "_x86_64") && platform_parse(tag).system == SYSTEM_LINUX
           && !version_is_prerelease(&name->version)
           && (local ? text_equal(local, channel_text(arena, channel_parse(local)))
                     : text_starts(tag, "manylinux"));
}

static void offer_torch(struct wheel *wheel, struct dotted release)
{
    const struct filename *name = &wheel->package->name;

    const char *local = name->version.local, *minor = dotted_text(wheel->arena, release);

    if (!is_official_torch(wheel->arena, name))
        return;
    EACH_ROW(row, REFERENCE_TORCH) {
        struct channel channel = channel_parse(pairs_get(*row, "channel"));
        if (!text_equal(pairs_get(*row, "torch"), minor)
            || !text_equal(pairs_get(*row, local ? "channel" : "on_pypi"), local ? local : "yes")
            || !channels_agree(channel,
                               torch_channel_of(wheel->package->facts, ACCELERATOR_UNKNOWN)))
            continue;
        offer_tabled(wheel, TORCH_ABI_LABEL, pairs_get(*row, "cxx11abi"));
        if (channel.accelerator != ACCELERATOR_CUDA)
            continue;
        offer_tabled(wheel, "accelerator", "cuda");
        offer_tabled(wheel, "cuda", dotted_text(wheel->arena, channel.version));
        offer_tabled(wheel, "brings", "cuda cudnn");
        offer_tabled(wheel, "sass", pairs_get(*row, "sass"));
        offer_tabled(wheel, "ptx", pairs_get(*row, "ptx"));
    }
}

void tabled_facts_offer(struct wheel *wheel)
{
    const struct filename *name = &wheel->package->name;
    struct dotted release =
        dotted_cut(dotted_parse(strings_join(wheel->arena, name->version.release, ".")), 2);
    struct specifier versions;

    if (text_equal(name->project, TORCH_PROJECT))
        offer_torch(wheel, release);
    EACH_OF(companion, companions)
        if (text_equal(name->project, companion->project)
            && specifier_parse(wheel->arena, companion->versions, &versions)
            && specifier_admits(&versions, &name->version))
            offer_tabled(wheel, TORCH_LABEL,
                         text_format(wheel->arena, "2.%d", release.part[1] - companion->lead));
}
