#include "registry/publish/claims.h"

#include <strings.h>

#include "base/digest.h"
#include "pkg/name.h"

bool claims_has_key(const char *key)
{
    return text_is_one_of(key, ":action protocol_version name version filetype sha256_digest "
                               "md5_digest blake2_256_digest");
}

/* Old uploaders write UNKNOWN for what they lack. */
static const char *claimed(struct arena *arena, struct pairs fields, const char *key)
{
    const char *given = pairs_get(fields, key);
    const char *value = text_trim(arena, given ? given : "");

    return *value && !text_equal(value, "UNKNOWN") ? value : NULL;
}

bool claims_check_digests(struct arena *arena, struct pairs fields, struct blob blob,
                          const char *blake2, struct error *err)
{
    const struct {
        const char *key;
        enum digest_kind kind;
        const char *known;
    } digests[] = {{"sha256_digest", DIGEST_SHA256, blob.sha256},
                   {"md5_digest", DIGEST_MD5, NULL},
                   {"blake2_256_digest", DIGEST_BLAKE2B_256, blake2}};

    EACH_OF(digest, digests) {
        const char *sent = claimed(arena, fields, digest->key);
        if (!sent)
            continue;
        const char *actual = digest->known;
        if (!actual)
            actual = digest_file(arena, digest->kind, blob.fd, blob.size);
        if (!actual)
            return FAIL_ERRNO(err, "cannot read the upload back");
        if (strcasecmp(sent, actual) != 0)
            return FAIL(err, ERROR_INVALID,
                        "%s is %.64s, but the bytes that arrived have %s; send the file again",
                        digest->key, sent, actual);
    }
    return true;
}

/* Some uploaders take the version from the file name, which may have a local part of its own. */
static bool is_version_of(struct arena *arena, const char *text, const struct filename *name)
{
    struct version version;

    if (!version_parse(arena, text, &version))
        return false;
    if (!name->version.local)
        version = version_public(&version);
    return version_compare(&version, &name->version) == 0;
}

bool claims_check_package(struct arena *arena, struct pairs fields, const struct filename *name,
                          struct error *err)
{
    const struct pair fixed[] = {{":action", "file_upload"},
                                 {"protocol_version", "1"},
                                 {"filetype", name->kind == FILE_WHEEL ? "bdist_wheel" : "sdist"}};
    const char *project = claimed(arena, fields, "name"),
               *version = claimed(arena, fields, "version");

    EACH_OF(field, fixed) {
        const char *sent = claimed(arena, fields, field->key);
        if (sent && !text_equal(sent, field->value))
            return FAIL(err, ERROR_INVALID, "the field %s is '%.40s', but must be %s for this file",
                        field->key, sent, field->value);
    }
    if (project && !text_equal(name_normalize(arena, project), name->project))
        return FAIL(err, ERROR_INVALID,
                    "the field name is '%.200s', but the file's metadata says %s", project,
                    name->project);
    if (version && !is_version_of(arena, version, name))
        return FAIL(err, ERROR_INVALID,
                    "the field version is '%.200s', but the file's metadata says %s", version,
                    version_text(arena, &name->version));
    return true;
}
