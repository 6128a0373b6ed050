/* The keys that all daemons of a catalog share. */
#ifndef TARN_METADATA_SECRETS_H
#define TARN_METADATA_SECRETS_H

#include "base/crypto.h"
#include "db/db.h"

struct secrets {
    struct seal_keys seal;
    struct digest mask_key, shared_id_key; /* never rotated */
};

/* Unless another daemon has made them. */
MUST_USE bool meta_create_secrets(struct db *db, struct digest seal_key, struct digest mask_key,
                                  struct error *err);
/* A failure leaves `secrets` as it was. */
MUST_USE bool meta_read_secrets(struct db *db, struct arena *arena, struct secrets *secrets,
                                struct error *err);
/*
 * What the other keys sealed opens for `grace` seconds more, from when the new one begins to seal.
 */
MUST_USE bool meta_rotate_seal_key(struct db *db, struct digest key, int64_t grace,
                                   int64_t *seals_from, struct error *err);

#endif
