#include "metadata/leases.h"

#include "db/query.h"

#define ARG_LEASE(id) arg_bytes("id", BYTES_OF(id))

STATEMENT(queue_lease, "SELECT queue_lease(new_id => $id, by_principal => $principal,"
                       " on_lineages => $lineages, new_ttl => $ttl, new_request => $request)");

bool meta_queue_lease(struct db *db, struct lease_id id, int32_t principal,
                      struct lineage_ids lineages, int64_t ttl, const struct digest *request,
                      struct error *err)
{
    struct bytes digest = request ? BYTES_OF(*request) : (struct bytes){0};

    return db_run(db, &queue_lease,
                  ARGS(ARG_LEASE(id), arg_integer("principal", principal),
                       ARG_ARRAY("lineages", INTEGER, lineages.items, lineages.count),
                       arg_integer("ttl", ttl),
                       arg_if(request != NULL, arg_bytes("request", digest))),
                  err);
}

static const struct db_column state_columns[] = {
    COLUMN(struct lease_state, index, BIGINT),
    COLUMN_AS("granted", struct lease_state, is_granted, BOOLEAN),
    COLUMN(struct lease_state, is_next, BOOLEAN),
    COLUMN_AS("until", struct lease_state, expires_at, TIME),
    END_OF_COLUMNS,
};

QUERY(grant_leases, struct lease_state, state_columns, "SELECT * FROM grant_leases($ids)");

bool meta_grant_leases(struct db *db, struct arena *arena, const struct lease_id *ids,
                       size_t id_count, struct lease_state **states, size_t *count,
                       struct error *err)
{
    return DB_ALL(db, grant_leases, ARGS(ARG_ARRAY("ids", KEY, ids, id_count)), arena, states,
                  count, err);
}

VALUE_QUERY(renew_lease, TIME, "SELECT renew_lease($id, $principal, $ttl)");

bool meta_renew_lease(struct db *db, struct lease_id id, int32_t principal, int64_t ttl,
                      int64_t *expires_at, struct error *err)
{
    return DB_ONE(db, renew_lease,
                  ARGS(ARG_LEASE(id), arg_integer("principal", principal),
                       arg_if(ttl > 0, arg_integer("ttl", ttl))),
                  NULL, expires_at, err);
}

VALUE_QUERY(release_lease, BOOLEAN,
            "DELETE FROM leases WHERE id = $id AND principal_id = $principal"
            " RETURNING is_granted AND expires_at > clock_timestamp()");

bool meta_release_lease(struct db *db, struct lease_id id, int32_t principal, bool *was_held,
                        struct error *err)
{
    bool found;

    *was_held = false;
    return DB_FIND(db, release_lease, ARGS(ARG_LEASE(id), arg_integer("principal", principal)),
                   NULL, was_held, &found, err);
}

STATEMENT(abandon_lease,
          "DELETE FROM leases WHERE id = $id AND NOT ($keeps_granted AND is_granted)");

bool meta_abandon_lease(struct db *db, struct lease_id id, bool keeps_granted, struct error *err)
{
    return db_run(db, &abandon_lease,
                  ARGS(ARG_LEASE(id), arg_boolean("keeps_granted", keeps_granted)), err);
}

VALUE_QUERY(break_lease, BOOLEAN,
            "DELETE FROM leases WHERE $lineage_id = ANY (lineages) AND is_granted"
            " RETURNING expires_at > now()");

bool meta_break_lease(struct db *db, struct lineage lineage, bool *was_held, struct error *err)
{
    bool found;

    *was_held = false;
    return DB_FIND(db, break_lease, ARGS(ARG_LINEAGE(lineage)), NULL, was_held, &found, err);
}

static const struct db_column lease_columns[] = {
    COLUMN(struct lease_record, principal, TEXT),
    COLUMN(struct lease_record, is_granted, BOOLEAN),
    COLUMN(struct lease_record, expires_at, TIME),
    END_OF_COLUMNS,
};

QUERY(list_leases, struct lease_record, lease_columns,
      "SELECT (SELECT name FROM principals WHERE id = principal_id) AS principal, is_granted, "
      "expires_at"
      " FROM leases WHERE $lineage_id = ANY (lineages) AND expires_at > now()"
      " ORDER BY is_granted DESC, turn");

bool meta_list_leases(struct db *db, struct arena *arena, struct lineage lineage,
                      struct lease_record **leases, size_t *count, struct error *err)
{
    return DB_ALL(db, list_leases, ARGS(ARG_LINEAGE(lineage)), arena, leases, count, err);
}
