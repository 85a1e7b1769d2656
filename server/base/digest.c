#include "base/digest.h"

/* OpenSSL's plain functions run the same code as its EVP interface, which on first use loads two
 * megabytes of providers. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sodium.h>

#include "base/log.h"
#include "base/text.h"

/* OpenSSL 3.0 has no BLAKE2b with a 32-byte result, so libsodium computes that one. */
struct digest {
    struct arena *arena;
    enum digest_kind kind;
    SHA256_CTX sha256;
    MD5_CTX md5;
    crypto_generichash_state *blake2;
};

enum { BLAKE2B_256_SIZE = 32 };

struct digest *digest_start(struct arena *arena, enum digest_kind kind)
{
    struct digest *digest = ARENA_NEW(arena, struct digest);
    bool started;

    *digest = (struct digest){.arena = arena, .kind = kind};
    if (kind == DIGEST_BLAKE2B_256) {
        digest->blake2 = aligned_alloc(_Alignof(crypto_generichash_state), sizeof *digest->blake2);
        arena_defer(arena, free, digest->blake2);
        started = digest->blake2 && sodium_init() >= 0
                  && crypto_generichash_init(digest->blake2, NULL, 0, BLAKE2B_256_SIZE) == 0;
    } else {
        started = kind == DIGEST_MD5 ? MD5_Init(&digest->md5) : SHA256_Init(&digest->sha256);
    }
    if (!started)
        log_fatal("cannot start a digest");
    return digest;
}

void digest_add(struct digest *digest, const void *bytes, size_t size)
{
    if (digest->kind == DIGEST_SHA256)
        SHA256_Update(&digest->sha256, bytes, size);
    else if (digest->kind == DIGEST_MD5)
        MD5_Update(&digest->md5, bytes, size);
    else
        crypto_generichash_update(digest->blake2, bytes, size);
}

static bool add_to(void *digest, const void *bytes, size_t size, UNUSED struct error *err)
{
    digest_add(digest, bytes, size);
    return true;
}

struct byte_sink digest_as_sink(struct digest *digest)
{
    return (struct byte_sink){add_to, digest};
}

const char *digest_finish(struct digest *digest)
{
    unsigned char result[SHA256_DIGEST_LENGTH];

    if (digest->kind == DIGEST_SHA256)
        SHA256_Final(result, &digest->sha256);
    else if (digest->kind == DIGEST_MD5)
        MD5_Final(result, &digest->md5);
    else
        crypto_generichash_final(digest->blake2, result, BLAKE2B_256_SIZE);
    return text_hex(digest->arena, result,
                    digest->kind == DIGEST_MD5 ? MD5_DIGEST_LENGTH : sizeof result);
}

const char *digest_sha256(struct arena *arena, const void *bytes, size_t size)
{
    struct digest *digest = digest_start(arena, DIGEST_SHA256);

    digest_add(digest, bytes, size);
    return digest_finish(digest);
}

const char *digest_file(struct arena *arena, enum digest_kind kind, int fd, uint64_t size)
{
    struct digest *digest = digest_start(arena, kind);

    if (!file_stream(fd, 0, size, digest_as_sink(digest), ERROR_IGNORED))
        return NULL;
    return digest_finish(digest);
}

static const EVP_MD *method_of(const char *name)
{
    static const struct {
        const char *name;
        const EVP_MD *(*get)(void);
    } methods[] = {
        {"md5", EVP_md5},           {"sha1", EVP_sha1},         {"sha224", EVP_sha224},
        {"sha256", EVP_sha256},     {"sha384", EVP_sha384},     {"sha512", EVP_sha512},
        {"sha3_256", EVP_sha3_256}, {"sha3_512", EVP_sha3_512}, {"blake2b", EVP_blake2b512},
        {"blake2s", EVP_blake2s256}};

    EACH_OF(method, methods)
        if (text_equal(method->name, name))
            return method->get();
    return NULL;
}

size_t digest_length_of(const char *name)
{
    return method_of(name) ? 2 * (size_t)EVP_MD_get_size(method_of(name)) : 0;
}

static bool update_method(void *context, const void *bytes, size_t size, UNUSED struct error *err)
{
    return EVP_DigestUpdate(context, bytes, size);
}

bool digest_file_matches(const char *given, int fd, uint64_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct strings parts = text_fields(&arena, given, '=');
    const EVP_MD *method = parts.count == 2 ? method_of(parts.items[0]) : NULL;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    unsigned char result[EVP_MAX_MD_SIZE];
    unsigned length;

    bool is_done =
        method && context && EVP_DigestInit(context, method)
        && file_stream(fd, 0, size, (struct byte_sink){update_method, context}, ERROR_IGNORED)
        && EVP_DigestFinal(context, result, &length);
    EVP_MD_CTX_free(context);
    return is_done && text_equal(text_hex(&arena, result, length), parts.items[1]);
}

bool digest_is_sha256(const char *text)
{
    return strlen(text) == 64 && text_has_only(text, DIGITS "abcdef");
}

bool digest_starts_sha256(const char *text)
{
    return strlen(text) >= 8 && text_has_only(text, DIGITS "abcdef");
}

const char *digest_random(struct arena *arena, size_t size)
{
    unsigned char *bytes = arena_alloc(arena, size);

    if (RAND_bytes(bytes, (int)size) != 1)
        log_fatal("the system gives no random bytes");
    return text_hex(arena, bytes, size);
}
