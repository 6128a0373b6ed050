#include "base/crypto.h"

#include <nettle/siv-cmac.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static pthread_once_t fetched = PTHREAD_ONCE_INIT;
static EVP_MD *sha256;

/* For calls that fail only when OpenSSL itself is broken. */
static void require(bool ok)
{
    if (!ok) {
        fputs("tarnd: OpenSSL failed; SHA-256 is needed\n", stderr);
        abort();
    }
}

static void fetch_algorithms(void)
{
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    require(sha256);
}

void random_fill(void *bytes, size_t size)
{
    require(RAND_bytes(bytes, (int)size) == 1);
}

struct digest digest_of(struct bytes bytes)
{
    struct digest digest;

    pthread_once(&fetched, fetch_algorithms);
    require(EVP_Digest(bytes.data, bytes.size, digest.bytes, NULL, sha256, NULL));
    return digest;
}

struct digest digest_keyed(struct bytes key, struct bytes bytes)
{
    struct digest digest;

    pthread_once(&fetched, fetch_algorithms);
    require(HMAC(sha256, key.data, (int)key.size, bytes.data, bytes.size, digest.bytes, NULL));
    return digest;
}

struct bytes checksum_md5(struct arena *arena, struct bytes bytes)
{
    uint8_t *sum = arena_alloc(arena, EVP_MAX_MD_SIZE);
    unsigned size;

    return (struct bytes){
        sum, EVP_Digest(bytes.data, bytes.size, sum, &size, EVP_md5(), NULL) ? size : 0};
}

/* Each thread keeps its last one, since setting a key up takes longer than a token does. */
static struct siv_cmac_aes128_ctx *cipher_for(const struct digest *key)
{
    static _Thread_local struct {
        struct siv_cmac_aes128_ctx cipher;
        struct digest key;
        bool is_set;
    } last;

    if (!last.is_set || memcmp(&last.key, key, sizeof(*key)) != 0) {
        siv_cmac_aes128_set_key(&last.cipher, key->bytes);
        last.key = *key;
        last.is_set = true;
    }
    return &last.cipher;
}

void seal(const struct seal_keys *keys, struct seal_scope scope, struct bytes content,
          struct buf *out)
{
    size_t size = SIV_DIGEST_SIZE + content.size;
    uint8_t *sealed = or_abort(malloc(size));

    siv_cmac_aes128_encrypt_message(cipher_for(keys->keys), sizeof(scope), (const uint8_t *)&scope,
                                    0, NULL, size, sealed, content.data);
    buf_base64url(out, (struct bytes){sealed, size});
    free(sealed);
}

bool unseal(struct arena *arena, const struct seal_keys *keys, struct seal_scope scope,
            const char *token, struct bytes *content)
{
    struct bytes sealed;

    if (!base64url_decode(arena, token, &sealed) || sealed.size <= SIV_DIGEST_SIZE)
        return false;

    size_t size = sealed.size - SIV_DIGEST_SIZE;
    uint8_t *opened = arena_alloc(arena, size + 1);
    *content = (struct bytes){opened, size};
    for (size_t i = 0; i < keys->count; i++)
        if (siv_cmac_aes128_decrypt_message(cipher_for(&keys->keys[i]), sizeof(scope),
                                            (const uint8_t *)&scope, 0, NULL, size, opened,
                                            sealed.data))
            return true;
    return false;
}

bool unseal_into(struct arena *arena, const struct seal_keys *keys, struct seal_scope scope,
                 const char *token, void *content, size_t size)
{
    struct bytes opened;

    if (!unseal(arena, keys, scope, token, &opened) || opened.size != size)
        return false;
    memcpy(content, opened.data, size);
    return true;
}
