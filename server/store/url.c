#include "store/url.h"

#include "base/clock.h"
#include "store/bucket.h"

static const struct seal_scope scope = {.purpose = SEAL_URL};

bool url_signer_begin(const struct store *store, struct arena *arena, struct url_signer *signer,
                      struct error *err)
{
    int64_t now = clock_now();
    struct credentials credentials;

    if (!(signer->bucket = store->bucket))
        return true;
    if (!credentials_get(store->bucket->credentials, arena, &credentials, err))
        return false;
    if (credentials.expires_at)
        signer->expires_at = MIN(signer->expires_at, credentials.expires_at);

    /* S3 counts whole seconds, and a URL must last as long as the reply says. */
    struct sigv4 sigv4 = sigv4_begin(arena, &credentials, store->bucket->region, now,
                                     MAX(howmany(signer->expires_at, SECOND) - now / SECOND, 1));
    signer->sigv4 = arena_copy(arena, &sigv4, sizeof(sigv4));
    return true;
}

static void sign(const struct url_signer *signer, struct url_grant grant, const char *query,
                 struct buf *out)
{
    const struct bucket *bucket = signer->bucket;

    if (!bucket) {
        buf_text(out, signer->origin);
        buf_text(out, URL_PATH);
        seal(signer->keys, scope, BYTES_OF(grant), out);
        return;
    }

    struct key_text name = key_text(grant.key);
    struct buf path = {.arena = out->arena};

    buf_texts(&path, TEXTS(bucket->objects, name.hex));
    sigv4_presign(signer->sigv4,
                  (struct sigv4_request){grant.method == URL_GET ? "GET" : "PUT",
                                         bucket->public_origin, buf_string(&path), query,
                                         grant.method == URL_PUT && !grant.part},
                  out);
}

void url_sign(const struct url_signer *signer, enum url_method method, struct object_key key,
              struct buf *out)
{
    sign(signer, (struct url_grant){key, signer->expires_at, 0, method}, NULL, out);
}

void url_sign_part(const struct url_signer *signer, struct object_key key, struct parts parts,
                   int part, struct buf *out)
{
    sign(signer, (struct url_grant){key, signer->expires_at, part, URL_PUT},
         arena_printf(out->arena, "partNumber=%d&uploadId=%s", part,
                      sigv4_escape(out->arena, parts.id, "")),
         out);
}

size_t url_size(const struct url_signer *signer, struct arena *arena)
{
    struct buf specimen = {.arena = arena};

    url_sign(signer, URL_GET, (struct object_key){0}, &specimen);
    return specimen.size;
}

bool url_writes_once(const struct url_signer *signer, struct parts parts)
{
    return !signer->bucket || parts.count == 0;
}

bool url_open(struct arena *arena, const struct seal_keys *keys, const char *token,
              enum url_method method, struct url_grant *grant, struct error *err)
{
    if (!unseal_into(arena, keys, scope, token, grant, sizeof(*grant)))
        return fail(err, ERR_INVALID_URL, "the URL's signature is not valid");
    if (grant->method != method)
        return fail(err, ERR_INVALID_URL, "the URL is signed only for %s",
                    grant->method == URL_GET ? "GET and HEAD" : "PUT");
    if (clock_now() > grant->expires_at)
        return fail(err, ERR_URL_EXPIRED, "the URL expired at %s; sign it again",
                    clock_format(arena, grant->expires_at));
    return true;
}
