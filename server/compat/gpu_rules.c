/* Which code runs on which GPU. */
#include "compat/gpu.h"

#include "compat/cuda_rules.h"
#include "compat/reference.h"
#include "pkg/gfx.h"

static const char *capability_cell(int capability, const char *column)
{
    EACH_ROW(row, REFERENCE_CAPABILITIES) {
        const char *cc = pairs_get(*row, "cc");
        /* The last digit rules out most rows without parsing. */
        if (cc[strlen(cc) - 1] - '0' == capability % 10
            && dotted_parse(cc).part[0] == capability / 10)
            return pairs_get(*row, column);
    }
    return NULL;
}

bool gpu_runs(struct target code, int capability)
{
    if (code.capability == capability)
        return true;
    if (code.capability > capability || code.suffix == 'a')
        return false;
    if (code.suffix == 'f') {
        const char *family = capability_cell(code.capability, "family");
        return family && text_equal(family, capability_cell(capability, "family"));
    }
    /* Tegra promises no binary compatibility, across minors or with desktop GPUs. */
    return code.ptx
           || (code.capability / 10 == capability / 10
               && !text_equal(capability_cell(capability, "tegra"), "yes")
               && !text_equal(capability_cell(code.capability, "tegra"), "yes"));
}

bool cuda_code_runs(struct dotted cuda, struct target code, int capability)
{
    if (gpu_runs(code, capability))
        return true;
    if (code.suffix || code.capability > capability || code.capability / 10 != capability / 10)
        return false;

    /* From this release on, a Tegra runs the code of desktop GPUs. */
    struct dotted from = dotted_parse(capability_cell(capability, "shares_from"));
    return from.count && dotted_reaches(cuda, from) == ANSWER_YES;
}

struct dotted cuda_last_cudnn(int capability)
{
    return dotted_parse(capability_cell(capability, "last_cudnn"));
}

struct dotted gpu_first_cuda(int capability)
{
    return dotted_parse(capability_cell(capability, "first_cuda"));
}

struct dotted gpu_last_cuda(int capability)
{
    return dotted_parse(capability_cell(capability, "last_cuda"));
}

enum answer gpu_runs_gfx(const char *code, const char *gpu)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings stated = text_fields(&scratch, code, ':');
    const char *processor = gfx_processor(&scratch, gpu);
    enum answer answer = ANSWER_YES;

    if (!text_equal(stated.items[0], processor)
        && !text_equal(stated.items[0], reference_cell(REFERENCE_GFX, "gfx", processor, "generic")))
        return ANSWER_NO;
    for (size_t i = 1; i < stated.count; i++) {
        const char *setting = stated.items[i];
        if (strstr(gpu, setting))
            continue;
        if (strstr(gpu, text_slice(&scratch, setting, strcspn(setting, "+-"))))
            return ANSWER_NO;
        answer = ANSWER_UNKNOWN;
    }
    return answer;
}

bool gpu_is_integrated(const char *gfx)
{
    AUTO_ARENA struct arena scratch = {0};

    return text_equal(
        reference_cell(REFERENCE_GFX, "gfx", gfx_processor(&scratch, gfx), "integrated"), "yes");
}
