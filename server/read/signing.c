#include "read/signing.h"

#include "base/clock.h"

bool url_signer_for(const struct caller *caller, struct url_terms terms, int64_t limit,
                    struct url_signer *signer, struct error *err)
{
    int64_t usual_end = clock_now() + terms.life;

    limit = MIN(limit, caller_grace_end(caller));
    *signer = (struct url_signer){
        .keys = &caller->secrets.seal,
        .origin = terms.origin,
        .expires_at = MIN(usual_end, limit),
    };
    return url_signer_begin(terms.store, caller->arena, signer, err);
}

const char *url_for_get(struct arena *arena, const struct url_signer *signer, struct object_key key)
{
    struct buf url = {.arena = arena};

    url_sign(signer, URL_GET, key, &url);
    return buf_string(&url);
}
