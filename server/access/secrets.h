/* The keys that all daemons of a catalog share. A daemon's copy is at most a second old. */
#ifndef TARN_ACCESS_SECRETS_H
#define TARN_ACCESS_SECRETS_H

#include "metadata/secrets.h"

/* A daemon's copy of the keys. Safe on any thread. */
struct vault;

struct vault *vault_new(struct arena *arena);
/* Makes the first keys, unless another daemon has. */
MUST_USE bool secrets_create(struct db *db, struct error *err);
/* `db` must not be in a transaction. While the database is away, the copy serves for a minute. */
MUST_USE bool vault_read(struct vault *vault, struct db *db, struct secrets *secrets,
                         struct error *err);

struct rotation {
    int64_t signs_from;   /* when daemons begin to seal with the new key */
    int64_t old_keys_end; /* when what the older keys sealed stops opening */
};

/* Adds a sealing key. What the others sealed opens for `grace` more seconds at most. */
MUST_USE bool secrets_rotate(struct db *db, int64_t grace, struct rotation *rotation,
                             struct error *err);

#endif
