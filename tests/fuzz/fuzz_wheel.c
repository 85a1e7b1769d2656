/* What lies behind the CRCs, which stop most inputs of the archive target. The input is a file name
 * on one line, then members, each a path on one line and its bytes, with a separator after each. */
#include <zip.h>

#include "fuzz.h"
#include "inspect/inspect.h"
#include "pkg/kernels.h"

#define SEPARATOR "\n--member--\n"

static void add_members(struct arena *arena, zip_t *zip, const uint8_t *bytes, size_t size)
{
    for (const uint8_t *end; (end = memmem(bytes, size, SEPARATOR, strlen(SEPARATOR)));) {
        size_t member_size = (size_t)(end - bytes);
        size -= member_size + strlen(SEPARATOR);

        const char *path = fuzz_take_line(arena, &bytes, &member_size);
        zip_source_t *source = zip_source_buffer(zip, bytes, member_size, 0);
        zip_int64_t index = zip_file_add(zip, path, source, ZIP_FL_ENC_GUESS);
        if (index < 0)
            zip_source_free(source);
        else
            zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0);
        bytes = end + strlen(SEPARATOR);
    }
}

static struct buffer pack(struct arena *arena, const uint8_t *bytes, size_t size)
{
    struct buffer packed = {.arena = arena};
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    char chunk[4 * KIB];

    zip_source_keep(memory);
    add_members(arena, zip, bytes, size);
    DEMAND(zip_close(zip) == 0);
    if (zip_source_open(memory) == 0)
        for (zip_int64_t got; (got = zip_source_read(memory, chunk, sizeof chunk)) > 0;)
            buffer_add_bytes(&packed, chunk, (size_t)got);
    zip_source_free(memory);
    return packed;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const char *filename = fuzz_take_line(&arena, &bytes, &size);
    struct buffer packed = pack(&arena, bytes, size);
    AUTO_FD int fd = fuzz_file((const uint8_t *)packed.data, packed.size);
    struct inspect_input input = {fd, packed.size, .filename = filename};
    struct inspection inspection;
    struct error err;

    struct inspect_input part = input;
    part.depth = DEPTH_SYMBOLS;
    extents_add(&arena, &part.held, (struct extent){0, packed.size}, 0);
    if (inspect_file(&arena, &part, fuzz_scratch_files(), &inspection, &err))
        DEMAND(!inspection.wanted.count && inspection.members);
    if (!inspect_file(&arena, &input, fuzz_scratch_files(), &inspection, &err)) {
        DEMAND(err.kind == ERROR_INVALID || err.kind == ERROR_TOO_LARGE);
        return 0;
    }

    struct facts facts = inspection.package.facts;
    bool has_cuda_fact =
        facts_get(facts, "cuda") || facts_get(facts, "cudnn") || kernels_of(&arena, facts).count;
    DEMAND(inspection.package.name.kind != FILE_WHEEL || !has_cuda_fact
           || facts_say(facts, "accelerator", "cuda"));
    EACH(fact, facts)
        DEMAND(fact_kind_of(fact->key) && fact->value && fact->source);
    return 0;
}
