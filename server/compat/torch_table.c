#include "compat/torch_table.h"

#include "compat/reference.h"

/* The most usual comes first. A tag with a floor has that between `before` and `after`. */
static const struct torch_platform {
    const char *name, *tag, *floor_column, *before, *after;
} platforms[] = {
    {"linux_x86_64", "linux_x86_64", "glibc", "manylinux", "x86_64"},
    {"linux_aarch64", "linux_aarch64", "glibc", "manylinux", "aarch64"},
    {"win_amd64", .tag = "win_amd64"},
    {"win_arm64", .tag = "win_arm64"},
    {"macosx_arm64", "macosx_11_0_arm64", "macos", "macosx", "arm64"},
    {"macosx_x86_64", "macosx_10_9_x86_64", "macos", "macosx", "x86_64"},
};

static struct strings tags_of(const struct torch_platform *platform)
{
    return (struct strings){(const char **)&platform->tag, 1};
}

bool torch_table_has_platform(const char *name)
{
    EACH_OF(platform, platforms)
        if (text_equal(platform->name, name))
            return true;
    return false;
}

struct strings torch_table_platform_for(struct platform machine)
{
    EACH_OF(platform, platforms) {
        struct platform own = platform_parse(platform->tag);
        if ((machine.system == SYSTEM_ANY || machine.system == own.system)
            && (!machine.arches || machine.arches & own.arches))
            return tags_of(platform);
    }
    return (struct strings){0};
}

static bool is_for(struct pairs cells, const struct torch_platform *platform)
{
    const char *name = pairs_get(cells, "platform");

    return text_equal(name ? name : reference_kinds[REFERENCE_TORCH].usual, platform->name);
}

static struct torch_row row_of(struct pairs cells, const struct torch_platform *platform,
                               uint64_t reach)
{
    return (struct torch_row){
        .release = dotted_parse(pairs_get(cells, "torch")),
        .channel = channel_parse(pairs_get(cells, "channel")),
        .platform = platform,
        .reach = reach,
        .abi = pairs_get(cells, "cxx11abi"),
        .sass = pairs_get(cells, "sass"),
        .ptx = pairs_get(cells, "ptx"),
        .is_on_pypi = text_equal(pairs_get(cells, "on_pypi"), "yes"),
        .pythons = pairs_get(cells, "pythons"),
        .floor = platform->floor_column ? pairs_get(cells, platform->floor_column) : NULL};
}

struct torch_rows torch_table_rows(struct arena *arena, uint64_t reach, struct dotted minor)
{
    const char *wanted = minor.count < 2 ? NULL : dotted_text(arena, dotted_cut(minor, 2));
    struct torch_rows rows = {0};

    EACH_OF(platform, platforms) {
        uint64_t own = platform_tags_reach(tags_of(platform));
        if (!(own & reach))
            continue;
        EACH_ROW(cells, REFERENCE_TORCH)
            if ((!wanted || text_equal(pairs_get(*cells, "torch"), wanted))
                && is_for(*cells, platform))
                PUSH(arena, rows, row_of(*cells, platform, own));
    }
    return rows;
}

static const char *filename_of(struct arena *arena, const struct torch_row *row)
{
    const char *tag = row->platform->tag, *pythons = "py3", *abis = "none";

    if (row->floor)
        tag = text_format(arena, "%s_%s_%s", row->platform->before,
                          text_replace(arena, row->floor, ".", "_"), row->platform->after);
    if (row->pythons) {
        abis = text_replace(arena, row->pythons, " ", ".");
        pythons = text_replace(arena, text_replace(arena, abis, "t", ""), "m", "");
    }
    return text_format(arena, "torch-%s-%s-%s-%s.whl", dotted_text(arena, row->release), pythons,
                       abis, tag);
}

static void add_fact(struct arena *arena, struct package *torch, const char *key, const char *cell)
{
    if (cell)
        PUSH(arena, torch->facts,
             {key, text_equal(cell, "none") ? "" : text_replace(arena, cell, " ", ","), ""});
}

bool torch_table_package(struct arena *arena, const struct torch_row *row, struct package *torch)
{
    *torch = (struct package){0};
    PUSH(arena, torch->facts, {"accelerator", accelerators[row->channel.accelerator].name, ""});
    add_fact(arena, torch, TORCH_ABI_LABEL, row->abi);
    add_fact(arena, torch, row->platform->floor_column, row->floor);
    if (row->channel.accelerator == ACCELERATOR_CUDA) {
        add_fact(arena, torch, CUDA_KEY, dotted_text(arena, row->channel.version));
        add_fact(arena, torch, "brings", "cuda cudnn");
        add_fact(arena, torch, "sass", row->sass);
        add_fact(arena, torch, "ptx", row->ptx);
    }
    return filename_parse(arena, filename_of(arena, row), &torch->name, ERROR_IGNORED);
}
