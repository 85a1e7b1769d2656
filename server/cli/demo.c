/* A server on a temporary repository of generated wheels. */
#include <archive.h>
#include <archive_entry.h>
#include <sodium.h>

#include "base/embedded.h"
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

static bool send_zip(struct upload *upload, struct pairs members)
{
    struct archive *zip = archive_write_new();
    char bytes[8 * KIB];
    size_t size = 0;
    bool is_made = archive_write_set_format_zip(zip) == ARCHIVE_OK
                   && archive_write_open_memory(zip, bytes, sizeof bytes, &size) == ARCHIVE_OK;

    EACH(member, members) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, member->key);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)strlen(member->value));
        is_made = is_made && archive_write_header(zip, entry) == ARCHIVE_OK
                  && archive_write_data(zip, member->value, strlen(member->value)) >= 0;
        archive_entry_free(entry);
    }
    is_made &= archive_write_free(zip) == ARCHIVE_OK;
    return is_made ? upload_receive(upload, bytes, size, upload->op->err)
                   : FAIL(upload->op->err, ERROR_INTERNAL, "cannot make the demo's wheels");
}

/* A line has a file's name and its facts. */
static bool publish_line(struct op op, const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    const char *facts = strchr(line, ' ') + 1, *file = text_slice(&arena, line, strcspn(line, " "));
    struct strings words = text_split(&arena, facts, " =");
    struct pairs fields = {0};
    struct filename name;
    struct upload *upload;
    json_t *answer;

    op.arena = &arena;
    for (size_t i = 0; i + 1 < words.count; i += 2)
        pairs_add(&arena, &fields, words.items[i], words.items[i + 1]);
    pairs_add(&arena, &fields, "label.demo", "stand-in");
    return filename_parse(&arena, file, &name, op.err) && upload_begin(&op, &upload)
           && send_zip(upload, members_of(&arena, &name, facts))
           && publish_finish(upload, file, fields, &answer);
}

static bool demo(struct invocation *invocation)
{
    struct strings lines = text_split(invocation->arena, embedded_find("db/demo.txt")->text, "\n");

    EACH_STRING(line, lines)
        if (*line != '#' && !publish_line(invocation->op, line))
            return false;
    output_line(
        "This demo has generated stand-ins, not real builds. Ctrl-C ends it and removes its data.");
    return serve_command.run(invocation);
}

const struct command demo_command = {"demo",
                                     "",
                                     "Serve a few generated wheels, to look around in",
                                     FLAGS(LISTEN_FLAG),
                                     REPOSITORY_TEMPORARY,
                                     demo};
