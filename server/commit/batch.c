#include "commit/batch.h"

#include <string.h>

#include "base/metrics.h"

/* The arrays that commit_appends takes, in its order. */
enum array {
    PRINCIPAL,
    KEY,
    REQUEST,
    REPLY,
    CHANGE_COMMIT,
    CHANGE_TABLE,
    CHANGE_STAMP,
    CHANGE_FIRST,
    CHANGE_FILES,
    CHANGE_ROWS,
    CHANGE_BYTES,
    FILE_COMMIT,
    FILE_OBJECT,
    FILE_SIZE,
    FILE_ROWS,
    FILE_MAPPING,
    FILE_STATS,
    FILE_MEASURED,
    ARRAY_COUNT
};

struct arrays {
    struct arena *arena;
    struct param_array of[ARRAY_COUNT];
};

/* Every array gets an element, and takes its type from the first. */
static void add(struct arrays *arrays, enum array which, struct param element)
{
    if (arrays->of[which].count == 0)
        arrays->of[which] = param_array_new(arrays->arena, element.type);
    param_array_add(&arrays->of[which], element);
}

static void add_change(struct arrays *arrays, struct param commit, const struct change *change)
{
    int64_t rows = 0, bytes = 0;

    add(arrays, CHANGE_FIRST, param_integer((int32_t)arrays->of[FILE_COMMIT].count + 1));
    for (size_t i = 0; i < change->count; i++) {
        const struct new_file *file = change->files[i];

        add(arrays, FILE_COMMIT, commit);
        add(arrays, FILE_OBJECT, param_bytea(BYTES_OF(file->key)));
        add(arrays, FILE_SIZE, param_bigint(file->size));
        add(arrays, FILE_ROWS, param_bigint(file->rows));
        add(arrays, FILE_MAPPING, param_integer(file->mapping));
        add(arrays, FILE_STATS, param_bytea(file->stats));
        add(arrays, FILE_MEASURED, param_boolean(file->is_measured));
        rows += file->rows;
        bytes += file->size;
    }
    add(arrays, CHANGE_COMMIT, commit);
    add(arrays, CHANGE_TABLE, param_integer(change->table->id));
    add(arrays, CHANGE_STAMP, param_bigint(change->table->stamp));
    add(arrays, CHANGE_FILES, param_integer((int32_t)change->count));
    add(arrays, CHANGE_ROWS, param_bigint(rows));
    add(arrays, CHANGE_BYTES, param_bigint(bytes));
}

static void add_commit(struct arrays *arrays, const struct commit *commit)
{
    bool keyed = commit->key.is_set;

    add(arrays, PRINCIPAL, param_integer(commit->principal));
    add(arrays, KEY, param_if(keyed, param_bytea(BYTES_OF(commit->key.key))));
    add(arrays, REQUEST, param_if(keyed, param_bytea(BYTES_OF(commit->key.request))));
    add(arrays, REPLY, param_json(arrays->arena, keyed ? commit->reply : NULL));
    for (size_t i = 0; i < commit->count; i++)
        add_change(arrays, param_integer((int32_t)arrays->of[PRINCIPAL].count),
                   &commit->changes[i]);
}

static void read_outcome(struct row *row, struct commit *commit)
{
    const char *outcome = row_text(row);

    commit->version = row_bigint(row);
    commit->error.code = ERR_NONE;
    if (commit->version > 0)
        counter_add(COUNTER_COMMITS, 1);
    else if (strcmp(outcome, "busy") == 0)
        error_set(&commit->error, ERR_BUSY, "another change has held the table for too long");
    else if (strcmp(outcome, "upload_gone") == 0)
        error_set(&commit->error, ERR_UPLOAD_GONE,
                  "an upload has been committed already, or has expired");
    else
        error_set(&commit->error, ERR_STALE, "the table or its access keeps changing; try again");
}

bool batch_write(struct db *db, struct commit **commits, size_t count, bool wait, struct error *err)
{
    struct param params[1 + ARRAY_COUNT + 1] = {param_boolean(wait)};
    struct arrays arrays = {db->arena};
    struct row rows;

    for (size_t i = 0; i < count; i++)
        add_commit(&arrays, commits[i]);
    for (size_t i = 0; i < ARRAY_COUNT; i++)
        params[1 + i] = param_array(&arrays.of[i]);
    if (!db_query(db,
                  "SELECT * FROM commit_appends($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12,"
                  " $13, $14, $15, $16, $17, $18, $19)",
                  params, &rows, err))
        return false;
    counter_add(COUNTER_COMMIT_BATCHES, 1);
    for (size_t i = 0; i < count && row_next(&rows); i++)
        read_outcome(&rows, commits[i]);
    return true;
}
