/* Errors of an extension beside a torch that it was not built for. */
#include "compat/family.h"
#include "registry/finder/finding.h"

/* The error names the extension better than its paths do. */
static struct inquiry about_module(const struct inquiry *inquiry, const char *module)
{
    return module ? inquiry_about(inquiry, family_of_module(inquiry->snapshot->op->arena, module))
                  : *inquiry;
}

/* Those for the machine's torch or, if the text does not tell it, those that say which they are
 * for. */
static bool offer_extensions(const struct inquiry *inquiry, struct finding *finding)
{
    const char *torch = pairs_get(inquiry->machine, "torch");

    return torch
               ? inquiry_offer(inquiry, TORCH_LABEL, "torch", torch, &finding->builds)
               : inquiry_builds(inquiry, &(struct wanted){.having = TORCH_LABEL}, &finding->builds);
}

static const char *cure_by_view(const struct inquiry *inquiry)
{
    const struct op *op = inquiry->snapshot->op;
    const char *torch = pairs_get(inquiry->machine, "torch");

    return SAY(op->arena, "cure.torch", op->base.text,
               torch ? url_encode(op->arena, torch) : "VERSION");
}

bool finding_explain_torch_abi(struct inquiry *inquiry, const struct clue *clue,
                               struct finding *finding)
{
    (void)clue;
    *finding = (struct finding){
        .kind = "torch", .cause = SAID("cause.torch"), .cure = cure_by_view(inquiry)};
    return offer_extensions(inquiry, finding);
}

/* The words after the colon are Windows', and are translated. */
bool finding_explain_dll(struct inquiry *inquiry, const struct clue *clue, struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;

    *finding = (struct finding){
        .kind = "torch",
        .cause = SAY(arena, "cause.dll", clue->name ? clue->name : SAID("part.a-module")),
        .cure = SAY(arena, "join.sentences", cure_by_view(inquiry), SAID("cure.dll-need"))};
    return offer_extensions(inquiry, finding);
}

bool finding_explain_operator(struct inquiry *inquiry, const struct clue *clue,
                              struct finding *finding)
{
    struct inquiry narrowed = about_module(inquiry, clue->name);

    *finding =
        (struct finding){.kind = "torch",
                         .cause = SAY(inquiry->snapshot->op->arena, "cause.operator", clue->name),
                         .cure = cure_by_view(inquiry)};
    return offer_extensions(&narrowed, finding);
}

bool finding_explain_torch_cuda(struct inquiry *inquiry, const struct clue *clue,
                                struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    struct inquiry narrowed = about_module(inquiry, clue->name);
    const char *torchs = dotted_text(arena, clue->have), *own = dotted_text(arena, clue->need),
               *other = SAID("part.other-version");

    *finding = (struct finding){.kind = "torch",
                                .cause = SAY(arena, "cause.torch-cuda",
                                             clue->name ? clue->name : SAID("part.a-module"),
                                             own ? own : other, torchs ? torchs : other),
                                .cure = cure_by_view(inquiry)};
    return inquiry_offer(&narrowed, CUDA_KEY, CUDA_KEY, torchs, &finding->builds);
}

/* Torch's builds, whichever one is installed. */
static bool offer_torch(const struct inquiry *inquiry, const char *key, const char *value,
                        struct finding *finding)
{
    struct inquiry narrowed =
        inquiry_about(inquiry, (struct strings){(const char *[]){TORCH_PROJECT}, 1});

    narrowed.machine = pairs_without(inquiry->snapshot->op->arena, inquiry->machine, "torch");
    return inquiry_offer(&narrowed, NULL, key, value, &finding->builds);
}

bool finding_explain_other_torch(struct inquiry *inquiry, const struct clue *clue,
                                 struct finding *finding)
{
    struct arena *arena = inquiry->snapshot->op->arena;
    struct inquiry narrowed = about_module(inquiry, "xformers");
    const char *installed = pairs_get(inquiry->machine, "torch");

    *finding = (struct finding){
        .kind = "torch", .cause = SAID("cause.torch"), .cure = cure_by_view(inquiry)};
    if (clue->name && installed) {
        finding->cause = SAY(arena, "cause.other-torch", clue->name, installed);
        finding->cure =
            SAY(arena, "join.sentences", finding->cure, SAY(arena, "cure.other-torch", clue->name));
    }
    return offer_extensions(&narrowed, finding)
           && offer_torch(inquiry, "torch", clue->name, finding);
}

bool finding_explain_cpu_torch(struct inquiry *inquiry, const struct clue *clue,
                               struct finding *finding)
{
    struct op *op = inquiry->snapshot->op;
    enum accelerator maker =
        pairs_get(inquiry->machine, "gfx") ? ACCELERATOR_ROCM : ACCELERATOR_CUDA;

    (void)clue;
    *finding = (struct finding){.kind = "torch",
                                .cause = SAID("cause.cpu-torch"),
                                .cure = SAY(op->arena, "cure.cpu-torch", op->base.text)};
    return offer_torch(inquiry, "accelerator", accelerators[maker].name, finding);
}
