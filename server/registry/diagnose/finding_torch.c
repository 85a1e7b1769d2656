/* Errors of an extension beside a torch that it was not built for. */
#include "compat/project_notes.h"
#include "registry/diagnose/finding.h"

/* The error names the extension better than its paths do. */
static void narrow_to(struct finding *finding, const char *module)
{
    if (module)
        finding->inquiry =
            inquiry_about(&finding->inquiry, project_family_of_module(finding->arena, module));
}

/* Offers the builds for the machine's torch or, if the text does not tell it, those that say which
 * they are for. */
bool finding_explain_torch_abi(struct finding *finding)
{
    const struct inquiry *inquiry = &finding->inquiry;
    const char *torch = pairs_get(inquiry->machine, "torch");

    return torch ? inquiry_offer(inquiry, TORCH_LABEL, "torch", torch, &finding->builds)
                 : inquiry_builds(inquiry, &(struct build_criteria){.having = TORCH_LABEL},
                                  &finding->builds);
}

/* The words after the colon are Windows', and are translated. */
bool finding_explain_dll(struct finding *finding)
{
    const char *name = finding->symptom->name;

    if (!finding_explain_torch_abi(finding))
        return false;
    finding->cause = SAY(finding->arena, "cause.dll", name ? name : SAID("part.a-module"));
    finding->cure = SAY(finding->arena, "join.sentences", finding->cure, SAID("cure.dll-need"));
    return true;
}

bool finding_explain_operator(struct finding *finding)
{
    narrow_to(finding, finding->symptom->name);
    finding->cause = SAY(finding->arena, "cause.operator", finding->symptom->name);
    return finding_explain_torch_abi(finding);
}

bool finding_explain_torch_cuda(struct finding *finding)
{
    const struct symptom *symptom = finding->symptom;
    const char *torchs = dotted_text(finding->arena, symptom->have),
               *own = dotted_text(finding->arena, symptom->need),
               *other = SAID("part.other-version");

    narrow_to(finding, symptom->name);
    finding->cause = SAY(finding->arena, "cause.torch-cuda",
                         symptom->name ? symptom->name : SAID("part.a-module"), own ? own : other,
                         torchs ? torchs : other);
    return inquiry_offer(&finding->inquiry, CUDA_KEY, CUDA_KEY, torchs, &finding->builds);
}

/* Torch's builds, whichever one is installed. */
static bool offer_torch(struct finding *finding, const char *key, const char *value)
{
    struct inquiry narrowed =
        inquiry_about(&finding->inquiry, (struct strings){(const char *[]){TORCH_PROJECT}, 1});

    narrowed.machine = pairs_without(finding->arena, narrowed.machine, "torch");
    return inquiry_offer(&narrowed, NULL, key, value, &finding->builds);
}

bool finding_explain_other_torch(struct finding *finding)
{
    struct arena *arena = finding->arena;
    const char *needed = finding->symptom->name,
               *installed = pairs_get(finding->inquiry.machine, "torch");

    narrow_to(finding, "xformers");
    if (!finding_explain_torch_abi(finding))
        return false;
    if (needed && installed) {
        finding->cause = SAY(arena, "cause.other-torch", needed, installed);
        finding->cure =
            SAY(arena, "join.sentences", finding->cure, SAY(arena, "cure.other-torch", needed));
    }
    return offer_torch(finding, "torch", needed);
}

bool finding_explain_cpu_torch(struct finding *finding)
{
    /* Of a paste's GPUs, only Intel's are kept by name. */
    const char *name = pairs_get(finding->inquiry.machine, "gpu");
    enum accelerator maker = ACCELERATOR_CUDA;

    if (pairs_get(finding->inquiry.machine, "gfx"))
        maker = ACCELERATOR_ROCM;
    else if (name && !text_equal(name, "none"))
        maker = ACCELERATOR_XPU;
    return offer_torch(finding, "accelerator", accelerators[maker].name);
}
