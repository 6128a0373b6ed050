/* Presigned URLs. All that one grants is sealed inside it, so it shows nothing and needs no state.
 */
#ifndef TARN_STORE_URL_H
#define TARN_STORE_URL_H

#include "base/crypto.h"
#include "store/store.h"

#define URL_PATH "/files/"

enum url_method { URL_GET, URL_PUT };

struct url_grant {
    struct object_key key;
    int64_t expires_at;
    int32_t part;
    enum url_method method;
};

/* Signs one reply's URLs. */
struct url_signer {
    const struct seal_keys *keys;
    const char *origin; /* like http://127.0.0.1:7070; nothing in it needs escaping in JSON */
    int64_t expires_at;
};

void url_sign(const struct url_signer *signer, enum url_method method, struct object_key key,
              int part, struct buf *out);
/* `token` is what follows URL_PATH. */
MUST_USE bool url_open(struct arena *arena, const struct seal_keys *keys, const char *token,
                       enum url_method method, struct url_grant *grant, struct error *err);

#endif
