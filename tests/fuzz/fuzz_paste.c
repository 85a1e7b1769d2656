/* The readers of pasted machine output and pasted errors. */
#include "formats/error_text.h"
#include "formats/machine_text.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = text_slice(&arena, (const char *)bytes, size);
    struct machine machine;
    struct error err;

    error_text_read(&arena, text);
    if (!machine_text_read(&arena, text, &machine, &err))
        return 0;
    machine_text_implied(&arena, text, &machine);
    /* A GPU that could not be told must never pass without a question. */
    EACH(gpu, machine.gpus)
        DEMAND(gpu->kind.capability || gpu->kind.gfx || gpu->kind.intel || machine.questions.count);
    return 0;
}
