#include "store/url.h"

#include "base/clock.h"

static const struct seal_scope scope = {.purpose = SEAL_URL};

void url_sign(const struct url_signer *signer, enum url_method method, struct object_key key,
              int part, struct buf *out)
{
    struct url_grant grant = {key, signer->expires_at, part, method};

    buf_text(out, signer->origin);
    buf_text(out, URL_PATH);
    seal(signer->keys, scope, BYTES_OF(grant), out);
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
