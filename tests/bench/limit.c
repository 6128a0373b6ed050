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
#include "db/query.h"
#include "metadata/file.h"
#include "metadata/lineage.h"
#include "metadata/objects.h"

enum { BATCH = 256 };

struct specimen {
    struct lineage lineage;
    struct bytes content, stats;
};

static const struct db_column specimen_columns[] = {
    COLUMNS_OF(struct specimen, lineage, lineage_columns),
    OPTIONAL_COLUMN(struct specimen, content, BYTES),
    COLUMN(struct specimen, stats, BYTES),
    END_OF_COLUMNS,
};

QUERY(read_specimen, struct specimen, specimen_columns,
      "SELECT lineage_id, id AS relation_id, file_set_id, content, stats"
      " FROM tables JOIN files USING (file_set_id) WHERE id = $table");

STATEMENT(
    write_batch,
    "WITH new AS (SELECT nextval('versions') AS version, $first + ordinality AS ordinal, object,"
    "  content, stats FROM unnest($files::new_file[]) WITH ORDINALITY),"
    " c AS (INSERT INTO commits (version, committed_at, lineage_id, schema_version, principal_id,"
    "  operation, files_added, rows_added, rows_deleted, next_ordinal, edits, total_files,"
    "  total_rows, total_bytes, inline_bytes) SELECT version, now(), $lineage_id, 1, 1, 'append',"
    "  1, 1, 0, ordinal + 1, 0, ordinal + 1, ordinal + 1, 0, 0 FROM new),"
    " f AS (INSERT INTO files (file_set_id, ordinal, added, size, rows, mapping_id, object, "
    "content,"
    "  stats) SELECT $file_set_id, ordinal, version, 1, 1, 1, object, content, stats FROM new),"
    " l AS (DELETE FROM pending_objects WHERE object = ANY ($objects))"
    " INSERT INTO audit (micros, version, is_denial, principal, principal_key, client, action,"
    "  table_name, table_key, outcome) SELECT $now, version, false, 'admin', 'admin', '127.0.0.1',"
    "  'append', 'bench.limit', 'bench.limit', 'ok' FROM new");

/* `keys` are zeros for inline files. */
static bool write_all(struct db *db, const struct specimen *file, const struct object_key *keys,
                      size_t count, struct error *err)
{
    static struct file files[BATCH];

    for (size_t first = 0; first < count; first += BATCH) {
        for (size_t i = 0; i < BATCH; i++)
            files[i] = (struct file){
                .key = keys[first + i], .content = file->content, .stats = file->stats};
        if (!db_run(db, &write_batch,
                    ARGS(ARG_LINEAGE(file->lineage), arg_integer("first", (int64_t)first),
                         ARG_RECORDS("files", new_file_columns, files, BATCH),
                         ARG_ARRAY("objects", KEY, keys + first, file->content.data ? 0 : BATCH),
                         arg_integer("now", clock_now())),
                    err))
            return false;
    }
    return true;
}

static bool measure(struct db *db, struct arena *arena, int64_t table, size_t count,
                    struct error *err)
{
    struct object_key *keys = ARENA_ARRAY(arena, struct object_key, count);
    struct specimen file;

    if (!DB_ONE(db, read_specimen, ARGS(arg_integer("table", table)), arena, &file, err))
        return false;
    if (!file.content.data) {
        random_fill(keys, count * sizeof(*keys));
        if (!meta_add_pending(db, keys, count, 0, clock_now() + 24 * HOUR, err))
            return false;
    }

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
    struct db db = {db_pool_new(arena, argv[argc > 1])};

    bool ok = argc == 4 && measure(&db, arena, strtol(argv[2], NULL, 10),
                                   strtoul(argv[3], NULL, 10) / BATCH * BATCH, &err);
    if (!ok)
        fprintf(stderr, "%s\n", err.detail);
    db_release(&db);
    arena_free(arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
