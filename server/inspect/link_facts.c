/* Facts from the names of the libraries that a wheel links, and of those that it bundles. */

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
    struct strings needs;
    struct proof cuda, cudnn, rocm;
    bool too_many;
};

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
    if (!text_equal(proof->key, "rocm"))
        wheel_offer(wheel, text_format(wheel->arena, "linked.%s", proof->key), version,
                    proof->source);
}

/* Monitors and video tools link the driver too, so their uploaders may say otherwise. */
static void offer_accelerator(struct wheel *wheel, const struct library *library,
                              const char *source)
{
    const struct facts *facts = &wheel->package->facts;
    bool proves = library->group != LIBRARY_DRIVER;

    if (!facts_accelerator(*facts) || (proves && !facts_serve(*facts, library->accelerator)))
        wheel_serves(wheel, library->accelerator, text_copy(wheel->arena, source));
    if (proves && !facts_get(*facts, "linked.accelerator") && !facts_get(*facts, "accelerators"))
        wheel_offer(wheel, "linked.accelerator", accelerators[library->accelerator].name,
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
        add_proof(arena, &links->rocm, library.rocm, source);
    }
    if (library.group == LIBRARY_SYSTEM || wheel_bundles(links->wheel, name)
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
    if (links->needs.count || wheel->scan.complete)
        wheel_offer(wheel, "needs", strings_join(wheel->arena, links->needs, ","),
                    SAID("source.links"));
}

void link_facts_offer(struct wheel *wheel)
{
    struct links links = {wheel, .rocm = {.key = "rocm", .title = "ROCm"},
                          .cuda = {.key = "cuda", .title = "CUDA"},
                          .cudnn = {.key = "cudnn", .title = "cuDNN"}};
    bool any_tagged = false;

    /* Binaries for other platforms are never loaded, unless it is the tags that are wrong. */
    EACH(finding, wheel->scan)
        any_tagged |= wheel_is_tagged_for(wheel, &finding->binary);
    EACH(finding, wheel->scan)
        if (!any_tagged || wheel_is_tagged_for(wheel, &finding->binary))
            EACH(need, finding->binary.needs)
                add_link(&links, finding->path, need);
    wheel->links_several_cudas = links.cuda.rival;
    /* Each alternative has its own. */
    if (!facts_get(wheel->package->facts, "alternatives")) {
        offer_proof(wheel, &links.cuda);
        if (facts_serve(wheel->package->facts, ACCELERATOR_ROCM))
            offer_proof(wheel, &links.rocm);
    }
    offer_proof(wheel, &links.cudnn);
    state_needs(&links);
}

/* From cuDNN 9, libcudnn only opens the libraries that do the work. */
static const char *what_it_brings(const struct library *library)
{
    enum { FIRST_SPLIT_CUDNN = 9 };

    if (text_equal(library->stem, "cudnn") ? library->cudnn.part[0] < FIRST_SPLIT_CUDNN
                                           : text_equal(library->stem, "cudnn_ops"))
        return "cudnn";
    return text_equal(library->stem, "cudart")     ? "cuda"
           : text_equal(library->stem, "amdhip64") ? "rocm"
                                                   : NULL;
}

void link_facts_offer_bundled(struct wheel *wheel)
{
    struct proof proofs[] = {{.key = "cuda"}, {.key = "cudnn"}, {.key = "rocm"}};

    EACH(finding, wheel->scan) {
        struct library library = wheel_library_of(wheel->arena, finding);
        if (!finding->binary.arches || !library.accelerator || library.group == LIBRARY_DRIVER
            || wheel_is_profiler(finding))
            continue;

        const char *source = SAY(wheel->arena, "source.bundled", text_base_name(finding->path));
        wheel_hint(wheel, "accelerator", accelerators[library.accelerator].name, source);
        add_proof(wheel->arena, &proofs[0], library.cuda, source);
        add_proof(wheel->arena, &proofs[1], library.cudnn, source);
        add_proof(wheel->arena, &proofs[2], library.rocm, source);
        if (what_it_brings(&library))
            wheel_brings(wheel, what_it_brings(&library), source);
    }
    EACH_OF(proof, proofs)
        if (!proof->rival)
            wheel_offer(wheel, proof->key, dotted_text(wheel->arena, proof->version),
                        proof->source);
}
