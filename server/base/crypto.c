#include "base/crypto.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { TAG_SIZE = 16 };

static pthread_once_t fetched = PTHREAD_ONCE_INIT;
static EVP_MD *sha256;
static EVP_CIPHER *siv;

/* For calls that fail only when OpenSSL itself is broken. */
static void require(bool ok)
{
    if (!ok) {
        fputs("tarnd: OpenSSL failed; SHA-256 and AES-SIV are needed\n", stderr);
        abort();
    }
}

static void fetch_algorithms(void)
{
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    siv = EVP_CIPHER_fetch(NULL, "AES-128-SIV", NULL);
    require(sha256 && siv);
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

/* Encrypting writes `tag`. Decrypting checks it, and is false if it does not match. */
static bool run_siv(bool encrypt, const struct digest *key, struct seal_scope scope,
                    struct bytes in, uint8_t tag[TAG_SIZE], uint8_t *out)
{
    EVP_CIPHER_CTX *cipher = or_abort(EVP_CIPHER_CTX_new());
    int size;

    pthread_once(&fetched, fetch_algorithms);
    require(EVP_CipherInit_ex2(cipher, siv, key->bytes, NULL, encrypt, NULL));
    bool ok = (encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag)) &&
              EVP_CipherUpdate(cipher, NULL, &size, (const uint8_t *)&scope, sizeof(scope)) &&
              EVP_CipherUpdate(cipher, out, &size, in.data, (int)in.size) &&
              EVP_CipherFinal_ex(cipher, out, &size) &&
              (!encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, tag));
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

void seal(const struct seal_keys *keys, struct seal_scope scope, struct bytes content,
          struct buf *out)
{
    uint8_t *sealed = or_abort(malloc(TAG_SIZE + content.size));

    require(run_siv(true, &keys->keys[0], scope, content, sealed, sealed + TAG_SIZE));
    buf_base64url(out, (struct bytes){sealed, TAG_SIZE + content.size});
    free(sealed);
}

bool unseal(struct arena *arena, const struct seal_keys *keys, struct seal_scope scope,
            const char *token, struct bytes *content)
{
    struct bytes sealed;
    uint8_t tag[TAG_SIZE];

    if (!base64url_decode(arena, token, &sealed) || sealed.size <= TAG_SIZE)
        return false;
    memcpy(tag, sealed.data, TAG_SIZE);
    sealed = bytes_skip(sealed, TAG_SIZE);

    uint8_t *opened = arena_alloc(arena, sealed.size + 1);
    *content = (struct bytes){opened, sealed.size};
    for (size_t i = 0; i < keys->count; i++)
        if (run_siv(false, &keys->keys[i], scope, sealed, tag, opened))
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
