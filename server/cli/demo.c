/* A server on a temporary repository of generated wheels. */
#include <sodium.h>
#include <zip.h>

#include "base/embedded.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "pkg/filename.h"
#include "registry/publish/publish.h"

static const char *record_line(struct arena *arena, struct pair member)
{
    enum { BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
    unsigned char hash[crypto_hash_sha256_BYTES];
    char text[sodium_base64_ENCODED_LEN(sizeof hash, BASE64)];

    crypto_hash_sha256(hash, (const unsigned char *)member.value, strlen(member.value));
    sodium_bin2base64(text, sizeof text, hash, sizeof hash, BASE64);
    return text_format(arena, "%s,sha256=%s,%zu\n", member.key, text, strlen(member.value));
}

/* Its one module says which build it is. */
static struct pairs members_of(struct arena *arena, const struct filename *name, const char *facts)
{
    const char *module = text_replace(arena, name->project, "-", "_"),
               *version = version_text(arena, &name->version);
    const char *info = text_format(arena, "%s-%s.dist-info", module, version);
    struct buffer record = {.arena = arena};
    struct pairs members = {0};

    pairs_add(arena, &members, text_format(arena, "%s.py", module),
              text_format(arena, "print(\"This is a stand-in for %s %s with %s\")\n", name->project,
                          version, facts));
    pairs_add(
        arena, &members, text_format(arena, "%s/METADATA", info),
        text_format(arena,
                    "Metadata-Version: 2.1\nName: %s\nVersion: %s\nSummary: A generated stand-in\n",
                    name->project, version));
    pairs_add(arena, &members, text_format(arena, "%s/WHEEL", info),
              text_format(arena, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: %s-%s-%s\n",
                          name->python.items[0], name->abi.items[0], name->platform.items[0]));
    EACH(member, members)
        buffer_add(&record, record_line(arena, *member));
    buffer_format(&record, "%s/RECORD,,\n", info);
    pairs_add(arena, &members, text_format(arena, "%s/RECORD", info), buffer_text(&record));
    return members;
}

static bool write_zip(const char *path, struct pairs members, struct error *err)
{
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    bool is_made = zip != NULL;

    EACH(member, members)
        is_made =
            is_made
            && zip_file_add(zip, member->key,
                            zip_source_buffer(zip, member->value, strlen(member->value), 0), 0)
                   >= 0;
    if (is_made && zip_close(zip) == 0)
        return true;
    zip_discard(zip);
    return FAIL(err, ERROR_INTERNAL, "cannot write %s; set TMPDIR to a folder with room", path);
}

/* A line has a file's name and its facts. */
static bool publish_line(struct op op, const char *folder, const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    const char *facts = strchr(line, ' ') + 1, *file = text_slice(&arena, line, strcspn(line, " "));
    const char *path = file_path_in(&arena, folder, file);
    struct strings words = text_split(&arena, facts, " =");
    struct pairs fields = {0};
    struct filename name;
    json_t *answer;

    op.arena = &arena;
    for (size_t i = 0; i + 1 < words.count; i += 2)
        pairs_add(&arena, &fields, words.items[i], words.items[i + 1]);
    pairs_add(&arena, &fields, "label.demo", "stand-in");
    return filename_parse(&arena, file, &name, op.err)
           && write_zip(path, members_of(&arena, &name, facts), op.err)
           && publish_file(&op, path, fields, &answer);
}

static bool demo(struct invocation *invocation)
{
    struct strings lines = text_split(invocation->arena, embedded_find("db/demo.txt")->text, "\n");
    const char *folder;

    if (!file_temporary_folder(invocation->arena, &folder, invocation->err))
        return false;
    EACH_STRING(line, lines)
        if (*line != '#' && !publish_line(invocation->op, folder, line))
            return false;
    output_line(
        "This demo has generated stand-ins, not real builds. Ctrl-C ends it and removes its data.");
    return serve_commands->run(invocation);
}

const struct command demo_commands[] = {
    {"demo", "", "Serve a few generated wheels, to look around in", FLAGS(LISTEN_FLAG), .run = demo,
     .repository = REPOSITORY_TEMPORARY},
    {0}};
