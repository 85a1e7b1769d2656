/* Facts from the names of the libraries that a wheel links, and of those that it bundles. */
#include <strings.h>

#include "inspect/library.h"
#include "inspect/wheel_facts.h"

enum { MAX_NEEDS = 256 };

/* What the names of several libraries prove together. */
struct proof {
    const char *key, *title;
    struct dotted version;
    const char *source;
    const char *rival; /* a library of another version, or NULL */
};

struct links {
    struct wheel *wheel;
    struct strings bundled; /* sorted, ignoring case */
    struct strings needs;
    struct proof cuda, cudnn;
    bool too_many;
};

static int compare_names(const void *left, const void *right)
{
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

static struct strings bundled_names(struct arena *arena, struct survey survey)
{
    struct strings names = {0};

    EACH(finding, survey) {
        PUSH(arena, names, text_base_name(finding->path));
        if (finding->binary.own_name)
            PUSH(arena, names, text_base_name(finding->binary.own_name));
    }
    SORT(names, compare_names);
    return names;
}

static bool is_bundled(const struct links *links, const char *name)
{
    return SEARCH(links->bundled, &name, compare_names);
}

static void add_proof(struct arena *arena, struct proof *proof, struct dotted version,
                      const char *source)
{
    if (dotted_compare(version, proof->version) != 0 && !proof->rival) {
        proof->rival = text_copy(arena, source);
    } else if (version.count > proof->version.count && !proof->rival) {
        proof->version = version;
        proof->source = text_copy(arena, source);
    }
}

/* A wheel may hold a library for each of several releases, and choose one when it runs. */
static void offer_proof(struct wheel *wheel, const struct proof *proof)
{
    const char *version = dotted_text(wheel->arena, proof->version);

    if (proof->rival) {
        wheel_warn(wheel, SAY(wheel->arena, "warning.several-versions", proof->title, proof->source,
                              proof->rival));
        return;
    }
    wheel_offer(wheel, proof->key, version, proof->source);
    wheel_offer(wheel, text_format(wheel->arena, "linked.%s", proof->key), version, proof->source);
}

static void offer_accelerator(struct wheel *wheel, const struct library *library,
                              const char *source)
{
    struct facts facts = wheel->package->facts;
    /* Monitors and video tools link the driver too, so their uploaders may say otherwise. */
    bool proves = library->group != LIBRARY_DRIVER && !facts_get(facts, "linked.accelerator");

    if (!facts_get(facts, "accelerator"))
        wheel_offer(wheel, "accelerator", library->accelerator, text_copy(wheel->arena, source));
    if (proves && facts_say(wheel->package->facts, "accelerator", library->accelerator))
        wheel_offer(wheel, "linked.accelerator", library->accelerator,
                    text_copy(wheel->arena, source));
}

static void add_link(struct links *links, const char *path, const struct needed_library *need)
{
    AUTO_ARENA struct arena scratch = {0};
    struct arena *arena = links->wheel->arena;
    struct library library = library_named(&scratch, need->name, need->version);
    const char *name = text_base_name(need->name);

    if (library.accelerator) {
        const char *source = SAY(&scratch, "source.linked", name, text_base_name(path));
        offer_accelerator(links->wheel, &library, source);
        add_proof(arena, &links->cuda, library.cuda, source);
        add_proof(arena, &links->cudnn, library.cudnn, source);
    }
    if (library.group == LIBRARY_SYSTEM || is_bundled(links, name)
        || strings_contain(links->needs, name))
        return;
    links->too_many |= links->needs.count == MAX_NEEDS;
    if (!links->too_many)
        PUSH(arena, links->needs, name);
}

static void state_needs(struct links *links)
{
    struct wheel *wheel = links->wheel;

    if (links->too_many)
        wheel_warn(wheel, SAY(wheel->arena, "warning.many-needs", PRINTED("%d", MAX_NEEDS)));
    strings_sort(links->needs);
    if (links->needs.count || wheel->survey.complete)
        wheel_offer(wheel, "needs", strings_join(wheel->arena, links->needs, ","),
                    SAID("source.links"));
}

void link_facts_offer(struct wheel *wheel)
{
    struct links links = {wheel, bundled_names(wheel->arena, wheel->survey),
                          .cuda = {.key = "cuda", .title = "CUDA"},
                          .cudnn = {.key = "cudnn", .title = "cuDNN"}};
    bool any_tagged = false;

    /* Binaries for other platforms are never loaded, unless it is the tags that are wrong. */
    EACH(finding, wheel->survey)
        any_tagged |= wheel_is_tagged_for(wheel, &finding->binary);
    EACH(finding, wheel->survey)
        if (!any_tagged || wheel_is_tagged_for(wheel, &finding->binary))
            EACH(need, finding->binary.needs)
                add_link(&links, finding->path, need);
    offer_proof(wheel, &links.cuda);
    offer_proof(wheel, &links.cudnn);
    state_needs(&links);
}

void link_facts_offer_bundled(struct wheel *wheel)
{
    struct proof proofs[] = {{.key = "cuda"}, {.key = "cudnn"}};

    EACH(finding, wheel->survey) {
        struct library library = library_named(wheel->arena, finding->path, (struct dotted){0});
        if (!finding->binary.arches || !library.accelerator || library.group == LIBRARY_DRIVER)
            continue;

        const char *source = SAY(wheel->arena, "source.bundled", text_base_name(finding->path));
        facts_offer(wheel->arena, &wheel->package->facts,
                    (struct fact){"accelerator", library.accelerator, source}, NULL);
        add_proof(wheel->arena, &proofs[0], library.cuda, source);
        add_proof(wheel->arena, &proofs[1], library.cudnn, source);
        if (text_is_one_of(library.stem, "cudart cudnn"))
            wheel_brings(wheel, text_equal(library.stem, "cudnn") ? "cudnn" : "cuda", source);
    }
    EACH_OF(proof, proofs)
        if (!proof->rival)
            wheel_offer(wheel, proof->key, dotted_text(wheel->arena, proof->version),
                        proof->source);
}
