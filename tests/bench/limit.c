/*
 * The limit for commits: a bare libpq loop that writes the rows of Tarn's commits in batches, with
 * no lock, check or reply. It copies a table's first file and commit, and prints the rate as JSON.
 *
 *     limit DATABASE TABLE_ID COUNT
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "db/db.h"

enum { BATCH = 256, KEY_BYTES = 16 };

static const char write_batch[] =
    "WITH new AS (SELECT nextval('versions') AS version, $2 + n AS ordinal, object, content, stats"
    "  FROM unnest($3, $4, $5) WITH ORDINALITY u (object, content, stats, n)),"
    " c AS (INSERT INTO commits SELECT version, now(), 1, 0, ordinal + 1, ordinal + 1, ordinal + 1,"
    "  0, 0, 0, $1, 1, 1, 1, 'append' FROM new),"
    " f AS (INSERT INTO files SELECT ordinal, version, 1, 1, $1, 1, object, content, stats FROM "
    "new),"
    " l AS (DELETE FROM loose_objects WHERE object = ANY ($3))"
    " INSERT INTO audit (micros, version, is_denial, principal, principal_key, client, action,"
    "  table_name, table_key, outcome) SELECT $6, version, false, 'admin', 'admin', '127.0.0.1',"
    "  'append', 'bench.limit', 'bench.limit', 'ok' FROM new";

struct specimen {
    struct param table;
    struct bytes content, stats;
};

static struct param_array objects_of(struct arena *arena, const uint8_t *keys)
{
    struct param_array objects = param_array_new(arena, SQL_BYTEA);

    for (size_t i = 0; i < BATCH; i++)
        param_array_add(
            &objects,
            param_if(keys != NULL,
                     param_bytea((struct bytes){keys ? keys + i * KEY_BYTES : NULL, KEY_BYTES})));
    return objects;
}

static bool reserve(struct db *db, const uint8_t *keys, size_t count, struct error *err)
{
    for (size_t first = 0; first < count; first += BATCH) {
        struct param_array objects = objects_of(db->arena, keys + first * KEY_BYTES);

        if (!db_query(db, "INSERT INTO loose_objects SELECT unnest($1), now() + '1 day', 0",
                      PARAMS(param_array(&objects)), NULL, err))
            return false;
    }
    return true;
}

static bool write_all(struct db *db, const struct specimen *file, const uint8_t *keys, size_t count,
                      struct error *err)
{
    for (size_t first = 0; first < count; first += BATCH, arena_reset(db->arena)) {
        struct param_array objects = objects_of(db->arena, keys ? keys + first * KEY_BYTES : NULL),
                           contents = param_array_new(db->arena, SQL_BYTEA),
                           stats = param_array_new(db->arena, SQL_BYTEA);

        for (size_t i = 0; i < BATCH; i++) {
            param_array_add(&contents, param_if(!keys, param_bytea(file->content)));
            param_array_add(&stats, param_bytea(file->stats));
        }
        if (!db_query(db, write_batch,
                      PARAMS(file->table, param_bigint((int64_t)first), param_array(&objects),
                             param_array(&contents), param_array(&stats),
                             param_bigint(clock_now())),
                      NULL, err))
            return false;
    }
    return true;
}

static bool measure(struct db *db, struct param table, size_t count, struct error *err)
{
    struct specimen file = {table};
    uint8_t *keys = NULL;
    struct row row;

    if (!db_query_row(db, "SELECT content, stats FROM files WHERE table_id = $1", PARAMS(table),
                      &row, err))
        return false;
    file.content = row_bytea(&row);
    file.stats = row_bytea(&row);
    if (!file.content.data) {
        keys = arena_alloc(db->arena, count * KEY_BYTES);
        random_fill(keys, count * KEY_BYTES);
        if (!reserve(db, keys, count, err))
            return false;
    }
    db->arena = arena_child(db->arena);

    int64_t start = clock_monotonic();
    if (!write_all(db, &file, keys, count, err))
        return false;
    printf("{\"per_second\": %.1f}\n",
           (double)count * SECOND / (double)(clock_monotonic() - start));
    return true;
}

int main(int argc, char **argv)
{
    struct error err = {.detail = "usage: limit DATABASE TABLE_ID COUNT"};
    struct arena *arena = arena_new();
    struct db db = {db_pool_new(arena, argv[argc > 1]), arena};

    bool ok = argc == 4 && measure(&db, param_integer((int32_t)strtol(argv[2], NULL, 10)),
                                   strtoul(argv[3], NULL, 10) / BATCH * BATCH, &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.detail);
    db_release(&db);
    arena_free(arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
