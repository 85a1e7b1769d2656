/* Build configurations. What is kept holds no path, and its commands configure the same build. */
#include "formats/build_config.h"
#include "fuzz.h"
#include "pkg/fact_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = text_slice(&arena, (const char *)bytes, size);
    struct pairs settings, again;
    struct facts declared;
    struct error err;

    if (!build_config_parse(&arena, text, &settings, &err))
        return 0;
    EACH(setting, settings)
        DEMAND(!strpbrk(setting->value + text_starts(setting->value, "/arch:"), "/\\~$`\n "));
    struct pairs fields = build_config_facts(&arena, settings);
    DEMAND(fact_input_declaration(&arena, fields, &declared, &err));

    const char *script = strings_join(&arena, build_config_commands(&arena, settings), "\n");
    if (!build_config_parse(&arena, script, &again, &err)) {
        DEMAND(err.kind == ERROR_TOO_LARGE);
        return 0;
    }
    EACH(field, fields)
        DEMAND(text_equal(pairs_get(build_config_facts(&arena, again), field->key), field->value));
    return 0;
}
