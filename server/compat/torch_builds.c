#include "compat/torch_builds.h"

#include "compat/cuda_rules.h"
#include "compat/torch_table.h"
#include "pkg/platform.h"

bool torch_marks_extension(const char *key)
{
    /* Most keys are told by their first letter, and every build of a page is asked about. */
    return (*key == 't' || *key == 'l')
           && text_is_one_of(key, "torch.imports torch_requires label.torch label.ngc");
}

bool torch_is_extension(const struct package *package)
{
    EACH(fact, package->facts)
        if (torch_marks_extension(fact->key))
            return !text_equal(package->name.project, TORCH_PROJECT);
    return false;
}

struct channel torch_channel_of(struct facts facts, enum accelerator maker)
{
    struct channel channel = {.accelerator = maker ? maker : facts_accelerator(facts)};
    const char *label = facts_get(facts, "label.rocm");

    if (accelerator_is_gpu(channel.accelerator))
        channel.version = dotted_parse(facts_get(facts, accelerators[channel.accelerator].name));
    if (!channel.version.count && label && channel.accelerator == ACCELERATOR_ROCM)
        channel.version = dotted_cut(dotted_parse_rocm(label), 2);
    return channel;
}

static bool are_alike(const struct torch_build *one, const struct torch_build *other)
{
    return one->reach == other->reach && dotted_compare_padded(one->release, other->release) == 0
           && one->channel.accelerator == other->channel.accelerator
           && dotted_compare_padded(one->channel.version, other->channel.version) == 0
           && text_equal(one->local, other->local) && text_equal(one->abi, other->abi)
           && text_equal(one->sass, other->sass) && text_equal(one->ptx, other->ptx)
           && text_equal(one->version, other->version) && text_equal(one->digest, other->digest);
}

static void add_copy(struct arena *arena, struct torch_builds *builds, struct torch_build build)
{
    build.local = text_copy(arena, build.local);
    build.sass = text_copy(arena, build.sass);
    build.ptx = text_copy(arena, build.ptx);
    build.version = text_copy(arena, build.version);
    build.digest = text_copy(arena, build.digest);
    PUSH(arena, *builds, build);
}

void torch_builds_add(struct arena *arena, struct torch_builds *builds, const struct package *torch,
                      int64_t id)
{
    enum { MAX_BUILDS = 1000 };
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &torch->name;
    struct torch named;
    struct version public = version_public(&name->version);
    struct torch_build build = {dotted_parse(strings_join(&scratch, name->version.release, ".")),
                                torch_channel_of(torch->facts, ACCELERATOR_UNKNOWN),
                                name->version.local,
                                torch_abi_named(facts_get(torch->facts, TORCH_ABI_LABEL)),
                                facts_get(torch->facts, "sass"),
                                facts_get(torch->facts, "ptx"),
                                platform_tags_reach(name->platform),
                                .version = version_text(&scratch, &public),
                                .digest = facts_get(torch->facts, "torch.exports"),
                                .id = id};

    if (name->kind != FILE_WHEEL || builds->count == MAX_BUILDS
        || !torch_parse(&scratch, version_text(&scratch, &name->version), &named))
        return;
    build.is_prerelease = named.is_prerelease;
    build.is_custom = named.is_custom;
    /* Its likes are mostly its neighbours, for other Pythons. */
    for (size_t i = builds->count; i--;)
        if (are_alike(&builds->items[i], &build))
            return;
    add_copy(arena, builds, build);
}

struct torch_builds torch_builds_copy(struct arena *arena, struct torch_builds builds)
{
    struct torch_builds copy = {0};

    EACH(build, builds)
        add_copy(arena, &copy, *build);
    return copy;
}

bool torch_builds_equal(struct torch_builds one, struct torch_builds other)
{
    for (size_t i = 0; i < one.count && one.count == other.count; i++)
        if (!are_alike(&one.items[i], &other.items[i]))
            return false;
    return one.count == other.count;
}

static bool may_be(const struct dotted *release, const struct dotted *wanted)
{
    return wanted->count < 2 || release->count < 2
           || (release->part[0] == wanted->part[0] && release->part[1] == wanted->part[1]);
}

struct torch_builds torch_builds_known(struct arena *arena, struct torch_builds hosted,
                                       struct strings platform, struct dotted minor)
{
    uint64_t reach = platform_tags_reach(platform);
    struct torch_rows rows = torch_table_rows(arena, reach, minor);
    struct torch_builds known = {0};

    EACH(build, hosted)
        if (build->reach & reach && may_be(&build->release, &minor))
            PUSH(arena, known, *build);
    EACH(row, rows)
        PUSH(arena, known,
             {row->release, row->channel, .abi = row->abi, .sass = row->sass, .ptx = row->ptx,
              .reach = row->reach, .is_official = true});
    return known;
}

static bool list_runs_on(struct dotted cuda, const char *list, bool ptx, int capability)
{
    for (const char *at = list; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
        const char *suffix;
        struct dotted number = dotted_prefix(at, &suffix);
        struct target code = {ptx, target_capability_of(number),
                              (char)(*suffix == 'a' || *suffix == 'f' ? *suffix : 0)};
        if (number.count && cuda_code_runs(cuda, code, capability))
            return true;
    }
    return false;
}

enum answer torch_build_runs_on(const struct torch_build *build, int capability)
{
    struct dotted cuda = build->channel.version;

    if (!build->sass)
        return ANSWER_UNKNOWN;
    if (list_runs_on(cuda, build->sass, false, capability)
        || (build->ptx && list_runs_on(cuda, build->ptx, true, capability)))
        return ANSWER_YES;
    /* PTX is for one of the capabilities that it has SASS for. */
    return !build->ptx && list_runs_on(cuda, build->sass, true, capability) ? ANSWER_UNKNOWN
                                                                            : ANSWER_NO;
}
