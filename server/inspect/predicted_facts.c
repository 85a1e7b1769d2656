#include "inspect/predicted_facts.h"

#include "base/message.h"
#include "base/url.h"
#include "inspect/naming.h"
#include "inspect/wheel_facts.h"
#include "pkg/evidence.h"
#include "pkg/name_facts.h"
#include "pkg/torch.h"

static bool has_platform(const struct filename *name)
{
    return platform_tags_system(name->platform) != SYSTEM_ANY;
}

static void offer_words(struct arena *arena, const char *text, const char *kind,
                        struct package *package)
{
    struct strings words = text_split(arena, text_lower(arena, text), "-_+/ ");
    const char *known = facts_get(package->facts, "accelerator");
    struct facts said = {0};

    name_facts_of_local(arena, strings_join(arena, words, "."), &said, NULL);
    if (known && facts_get(said, "accelerator") && !facts_say(said, "accelerator", known))
        return;
    EACH(fact, said)
        facts_offer(arena, &package->facts,
                    (struct fact){fact->key, fact->value, SAY(arena, kind, text)}, NULL);
}

/* A file mostly tells only its major, or the minor of some compiler. Its channel tells the rest. */
static bool yields_to(struct facts facts, struct channel channel)
{
    struct dotted own = dotted_parse(facts_get(facts, accelerators[channel.accelerator].name));

    return facts_accelerator(facts) == channel.accelerator && !facts_get(facts, "alternatives")
           && own.part[0] == channel.version.part[0]
           && (own.count < channel.version.count || facts_say(facts, "cuda.traced", "minor"));
}

/* PyTorch keeps twins in a folder for each channel, and copies of NVIDIA's wheels too. */
static void offer_folder(struct arena *arena, const struct listing_info *info,
                         struct package *package)
{
    struct channel channel = channel_parse(info->folder);
    struct facts *facts = &package->facts;

    if (!channel.accelerator)
        return;
    if (facts_get(*facts, CUDA_KEY) || facts_get(*facts, ROCM_KEY)) {
        if (info->is_shared || name_facts_project_says_cuda(package->name.project)
            || !yields_to(*facts, channel))
            return;
        facts_remove(facts, accelerators[channel.accelerator].name);
        facts_remove(facts, "cuda.traced");
    }
    if (channel.accelerator == facts_accelerator(*facts))
        facts_remove(facts, "xpu.optional");
    offer_words(arena, info->folder, "source.folder", package);
}

void predicted_facts_offer_place(struct arena *arena, const struct listing_info *info,
                                 struct package *package)
{
    if (!has_platform(&package->name))
        return;
    if (info->tag)
        offer_words(arena, info->tag, "source.release", package);
    offer_folder(arena, info, package);
}

void predicted_facts_locate(struct arena *arena, const char *url, const char *tag, uint32_t places,
                            struct listing_info *info)
{
    info->tag = tag;
    info->folder = predicted_facts_folder(arena, url);
    info->is_shared = __builtin_popcount(places) > 1;
}

const char *predicted_facts_folder(struct arena *arena, const char *url)
{
    struct strings steps = text_split(arena, url_path_of(arena, url), "/");

    return steps.count > 1 ? steps.items[steps.count - 2] : NULL;
}

struct facts predicted_facts_declared(const struct listing_info *info,
                                      const struct package *package)
{
    return has_platform(&package->name)
                   && evidence_check(package->facts, info->declared, ERROR_IGNORED)
               ? info->declared
               : (struct facts){0};
}

static void offer_sibling(struct arena *arena, const struct package *sibling,
                          struct package *package)
{
    const char *source = SAY(arena, "source.sibling", sibling->name.text);

    EACH(fact, sibling->facts)
        if (!text_equal(fact->key, "built"))
            PUSH(arena, package->facts, {fact->key, fact->value, source});
}

static void offer_listing(struct wheel *wheel, const struct listing_info *info)
{
    predicted_facts_offer_place(wheel->arena, info, wheel->package);
    if (has_platform(&wheel->package->name) && !info->declared.count)
        tabled_facts_offer(wheel);
}

/* Its tag is believed, unless it is large enough to hide GPU code. */
static void offer_pure(struct wheel *wheel, const struct listing_info *info)
{
    struct facts *facts = &wheel->package->facts;

    if (has_platform(&wheel->package->name) || facts_get(*facts, "accelerator"))
        return;
    wheel_offer(wheel, "accelerator", "none", SAID("source.tag"));
    if (info->size < 4 * MIB)
        facts_remove(facts, "unread");
}

/* As wheel_facts_settle, without the members. */
static void offer_facts(struct wheel *wheel, const struct listing_info *info)
{
    struct package *package = wheel->package;

    requirement_facts_offer(wheel);
    naming_offer_facts(wheel->arena, package, wheel->dropped_local);
    torch_facts_offer(wheel);
    requirement_facts_offer_weakest(wheel);
    offer_listing(wheel, info);
    rocm_facts_offer_required(wheel);
    xpu_facts_offer(wheel);
    facts_set(wheel->arena, &package->facts,
              (struct fact){"unread", info->metadata ? "metadata" : "name", ""});
    if (info->metadata)
        offer_pure(wheel, info);
    wheel_state_brings(wheel);
    platform_facts_offer(wheel);
}

void predicted_facts_note_unannounced(struct arena *arena, const struct listing_info *info,
                                      struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};
    struct listing_info bare = *info;

    if (!info->is_of_index || facts_accelerator(package->facts) != ACCELERATOR_NONE)
        return;
    bare.metadata = NULL;
    bare.part = bare.sibling = NULL;
    bare.is_of_index = false;
    if (!facts_get(predicted_facts_package(&scratch, &bare).facts, "accelerator"))
        facts_set(arena, &package->facts, (struct fact){"unannounced", "yes", ""});
}

struct package predicted_facts_package(struct arena *arena, const struct listing_info *info)
{
    struct package package = {.name = info->name}, read = package;
    struct wheel wheel = {.arena = arena, .package = &package};
    const char *dropped;

    if (info->metadata
        && naming_apply_metadata(arena, info->metadata, &read, &wheel.dropped_local, ERROR_IGNORED))
        package = read;
    /* A release's wheels are named alike, though they may require different things. */
    if (info->release_metadata
        && naming_apply_metadata(arena, info->release_metadata, &read, &dropped, ERROR_IGNORED)
        && !read.name.version.local) {
        package.name = read.name;
        wheel.dropped_local = dropped;
    }
    package.requires_python =
        info->requires_python ? info->requires_python : package.requires_python;
    if (info->sibling) {
        offer_sibling(arena, info->sibling, &package);
    } else if (info->part) {
        PUSH_ALL(arena, package.facts, info->part->facts);
        offer_listing(&wheel, info);
    } else if (package.name.kind == FILE_WHEEL) {
        offer_facts(&wheel, info);
    }
    if (info->metadata)
        predicted_facts_note_unannounced(arena, info, &package);
    package.facts = evidence_settle(
        arena,
        &(struct evidence){package.facts, .declared = predicted_facts_declared(info, &package)},
        NULL);
    return package;
}
