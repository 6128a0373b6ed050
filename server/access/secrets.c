#include "access/secrets.h"

#include <pthread.h>

#include "base/clock.h"

#define FRESH_FOR SECOND
#define USABLE_FOR (60 * SECOND)

struct vault {
    pthread_mutex_t lock;
    struct secrets secrets;
    int64_t read_at, tried_at; /* monotonic; 0 for never */
};

struct vault *vault_new(struct arena *arena)
{
    struct vault *vault = ARENA_NEW(arena, struct vault);

    pthread_mutex_init(&vault->lock, NULL);
    return vault;
}

bool secrets_create(struct db *db, struct error *err)
{
    struct digest keys[2];

    random_fill(keys, sizeof(keys));
    return meta_create_secrets(db, keys[0], keys[1], err);
}

static bool load(struct db *db, struct secrets *secrets, struct error *err)
{
    struct arena *scratch = arena_new();
    bool ok = meta_read_secrets(db, scratch, secrets, err);

    arena_free(scratch);
    return ok;
}

bool vault_read(struct vault *vault, struct db *db, struct secrets *secrets, struct error *err)
{
    pthread_mutex_lock(&vault->lock);

    int64_t now = clock_monotonic();
    if (!vault->read_at || now - vault->tried_at >= FRESH_FOR) {
        if (load(db, &vault->secrets, err))
            vault->read_at = vault->tried_at = now;
        else
            vault->tried_at = clock_monotonic(); /* the failure may have taken long */
    }

    bool usable = vault->read_at && now - vault->read_at < USABLE_FOR;
    *secrets = vault->secrets;
    pthread_mutex_unlock(&vault->lock);
    return usable || fail(err, ERR_UNAVAILABLE, "the database cannot be reached");
}

bool secrets_rotate(struct db *db, int64_t grace, struct rotation *rotation, struct error *err)
{
    struct digest key;

    random_fill(&key, sizeof(key));
    if (!meta_rotate_seal_key(db, key, grace, &rotation->signs_from, err))
        return false;
    rotation->old_keys_end = rotation->signs_from + grace * SECOND;
    return true;
}
