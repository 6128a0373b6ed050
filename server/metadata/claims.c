#include "metadata/claims.h"

#include "db/query.h"

static bool lock_first(struct db *claim, struct db *db, const struct claim_kind *kind,
                       struct arena *arena, int64_t *id, bool *is_locked, struct error *err)
{
    int64_t *candidates;
    size_t count;

    *is_locked = false;
    if (!db_all_rows(db, kind->list, NO_ARGS, arena, &candidates, &count, err))
        return false;
    if (count == 0)
        return true;
    return db_begin(claim, err) &&
           db_find_row(claim, kind->lock, ARGS(ARG_ARRAY("candidates", BIGINT, candidates, count)),
                       NULL, id, is_locked, err);
}

/* Another daemon may have done the work between the listing and the lock. Then it looks again. */
bool meta_claim(struct db *claim, struct db *db, const struct claim_kind *kind, struct arena *arena,
                void *record, bool *found, struct error *err)
{
    bool is_locked;

    *found = false;
    do {
        int64_t id;

        if (!lock_first(claim, db, kind, arena, &id, &is_locked, err))
            return false;
        if (is_locked &&
            !db_find_row(db, kind->read, ARGS(arg_integer("id", id)), arena, record, found, err))
            return false;
        if (!*found)
            db_rollback(claim);
    } while (is_locked && !*found);
    return true;
}
