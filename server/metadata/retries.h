/* What makes a retry harmless: idempotency keys, and the positions of streams. */
#ifndef TARN_METADATA_RETRIES_H
#define TARN_METADATA_RETRIES_H

#include "base/crypto.h"
#include "db/db.h"
#include "metadata/lineage.h"

struct stored_reply {
    struct digest request;
    json_t *reply;
    int64_t version; /* an append stores its reply before it has one; 0 for any other request */
};

/* Holds off any other request with this key until the session's transaction ends. */
MUST_USE bool meta_lock_idempotency_key(struct db *db, struct digest key, struct error *err);
MUST_USE bool meta_find_reply(struct db *db, struct arena *arena, struct digest key,
                              struct stored_reply *reply, bool *found, struct error *err);
MUST_USE bool meta_store_reply(struct db *db, struct digest key, struct digest request,
                               const json_t *reply, struct error *err);
/* Forgets up to `limit` keys that are older than `life`, which is in seconds. */
MUST_USE bool meta_expire_idempotency_keys(struct db *db, int64_t life, int32_t limit,
                                           bool *has_more, struct error *err);

struct stream_state {
    int64_t position, version;
};

/* Zeros for a stream that has never been written. */
MUST_USE bool meta_read_stream(struct db *db, struct lineage lineage, int32_t principal,
                               const char *id, struct stream_state *stream, struct error *err);

#endif
