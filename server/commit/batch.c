#include "commit/batch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/metrics.h"

#define COMMIT_APPENDS                                                                             \
    "commit_appends($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,"   \
    " $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32)"

static const char plain_statement[] = "SELECT * FROM " COMMIT_APPENDS;

/* One statement, so that a unit is fixed under its table's lock, and only with its commit. */
static const char fixing_statement[] =
    "WITH outcomes AS MATERIALIZED (SELECT * FROM " COMMIT_APPENDS " WITH ORDINALITY)"
    " SELECT outcome, version, stream, stands_at FROM outcomes,"
    " fix_units(ARRAY(SELECT version FROM outcomes ORDER BY ordinality), $11, $12, $33)"
    " ORDER BY ordinality";

/* The arrays that commit_appends takes, in its order, and then one for fix_units. */
enum array {
    PRINCIPAL,
    KEY,
    REQUEST,
    REPLY,
    MESSAGE,
    LABELS,
    TABLE_ID,
    TABLE_FIRST,
    TABLE_LAST,
    CHANGE_COMMIT,
    CHANGE_TABLE,
    CHANGE_STAMP,
    CHANGE_FIRST,
    CHANGE_FILES,
    CHANGE_ROWS,
    CHANGE_BYTES,
    CHANGE_INLINE,
    CHANGE_INLINE_LIMIT,
    FILE_COMMIT,
    FILE_OBJECT,
    FILE_CONTENT,
    FILE_SIZE,
    FILE_ROWS,
    FILE_MAPPING,
    FILE_STATS,
    FILE_MEASURED,
    STREAM_COMMIT,
    STREAM_TABLE,
    STREAM_ID,
    STREAM_FROM,
    STREAM_TO,
    CHANGE_UNITS,
    ARRAY_COUNT
};

struct arrays {
    struct arena *arena;
    struct param_array of[ARRAY_COUNT];
    bool is_typing; /* elements only give the arrays their types */
    bool fixes_units;
};

static void add(struct arrays *arrays, enum array which, struct param element)
{
    if (arrays->is_typing)
        arrays->of[which] = param_array_new(arrays->arena, element.type);
    else
        param_array_add(&arrays->of[which], element);
}

static void add_file(struct arrays *arrays, struct param commit, const struct file *file)
{
    add(arrays, FILE_COMMIT, commit);
    add(arrays, FILE_OBJECT, param_if(!file->is_inline, param_bytea(BYTES_OF(file->key))));
    add(arrays, FILE_CONTENT, param_if(file->is_inline, param_bytea(file->content)));
    add(arrays, FILE_SIZE, param_bigint(file->size));
    add(arrays, FILE_ROWS, param_bigint(file->rows));
    add(arrays, FILE_MAPPING, param_integer(file->mapping));
    add(arrays, FILE_STATS, param_bytea(file->stats));
    add(arrays, FILE_MEASURED, param_boolean(file->is_measured));
}

static void add_stream(struct arrays *arrays, struct param commit, int32_t table,
                       const struct stream_move *move)
{
    add(arrays, STREAM_COMMIT, commit);
    add(arrays, STREAM_TABLE, param_integer(table));
    add(arrays, STREAM_ID, param_text(move->id));
    add(arrays, STREAM_FROM, param_bigint(move->from));
    add(arrays, STREAM_TO, param_bigint(move->to));
}

static void add_change(struct arrays *arrays, struct param commit, const struct change *change)
{
    int64_t rows = 0, bytes = 0;

    add(arrays, CHANGE_FIRST, param_integer((int32_t)arrays->of[FILE_COMMIT].count + 1));
    for (size_t i = 0; i < change->count; i++) {
        add_file(arrays, commit, change->files[i]);
        rows += change->files[i]->rows;
        bytes += change->files[i]->size;
    }
    for (size_t i = 0; i < change->stream_count; i++)
        add_stream(arrays, commit, change->table->id, &change->streams[i]);
    add(arrays, CHANGE_COMMIT, commit);
    add(arrays, CHANGE_TABLE, param_integer(change->table->id));
    add(arrays, CHANGE_STAMP, param_bigint(change->table->stamp));
    add(arrays, CHANGE_FILES, param_integer((int32_t)change->count));
    add(arrays, CHANGE_ROWS, param_bigint(rows));
    add(arrays, CHANGE_BYTES, param_bigint(bytes));
    add(arrays, CHANGE_INLINE, param_integer((int32_t)change->inline_bytes));
    add(arrays, CHANGE_INLINE_LIMIT, param_bigint(change->table->options.inline_limit));
    add(arrays, CHANGE_UNITS, param_json(arrays->arena, change->new_units));
    arrays->fixes_units |= change->new_units != NULL;
}

static void add_commit(struct arrays *arrays, const struct commit *commit)
{
    bool keyed = commit->key.is_set;

    add(arrays, PRINCIPAL, param_integer(commit->principal));
    add(arrays, KEY, param_if(keyed, param_bytea(BYTES_OF(commit->key.key))));
    add(arrays, REQUEST, param_if(keyed, param_bytea(BYTES_OF(commit->key.request))));
    add(arrays, REPLY, param_json(arrays->arena, keyed ? commit->reply : NULL));
    add(arrays, MESSAGE, param_text(commit->message));
    add(arrays, LABELS, param_json(arrays->arena, commit->labels));
}

struct placed_change {
    const struct change *change;
    int32_t commit; /* its place in the batch, from 1 */
};

static int compare_places(const void *a, const void *b)
{
    const struct placed_change *left = a, *right = b;
    int by_table = left->change->table->id - right->change->table->id;

    return by_table ? by_table : left->commit - right->commit;
}

static void add_commits(struct arrays *arrays, struct commit **commits, size_t count)
{
    struct placed_change *changes = NULL;
    size_t total = 0;

    for (size_t i = 0; i < count; i++) {
        add_commit(arrays, commits[i]);
        for (size_t j = 0; j < commits[i]->count; j++)
            *ARENA_PUSH(arrays->arena, changes, total) =
                (struct placed_change){&commits[i]->changes[j], (int32_t)i + 1};
    }
    if (total > 1)
        qsort(changes, total, sizeof(*changes), compare_places);
    for (size_t first = 0, end; first < total; first = end) {
        int32_t table = changes[first].change->table->id;

        for (end = first; end < total && changes[end].change->table->id == table; end++)
            add_change(arrays, param_integer(changes[end].commit), changes[end].change);
        add(arrays, TABLE_ID, param_integer(table));
        add(arrays, TABLE_FIRST, param_integer((int32_t)first + 1));
        add(arrays, TABLE_LAST, param_integer((int32_t)end));
    }
}

/* An array that stays empty needs a type too, so they all take theirs from a specimen. */
static void make_arrays(struct arrays *arrays)
{
    struct change specimen = {&(struct table){0}, &(struct file *){&(struct file){0}}, 1,
                              .streams = &(struct stream_move){0}, .stream_count = 1};

    arrays->is_typing = true;
    add_commits(arrays, &(struct commit *){&(struct commit){.changes = &specimen, .count = 1}}, 1);
    arrays->is_typing = false;
}

static void read_outcome(struct row *row, struct commit *commit)
{
    const char *outcome = row_text(row);

    commit->version = row_bigint(row);

    const char *stream = row_text(row);
    commit->error.number = row_bigint(row);
    commit->error.code = ERR_NONE;
    if (commit->version > 0)
        return;
    if (strcmp(outcome, "busy") == 0)
        error_set(&commit->error, ERR_BUSY, "another change has held the table for too long");
    else if (strcmp(outcome, "stream_mismatch") == 0)
        error_set(&commit->error, ERR_STREAM_MISMATCH, "the stream \"%s\" stands at %" PRId64,
                  stream, commit->error.number);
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

    make_arrays(&arrays);
    add_commits(&arrays, commits, count);
    for (size_t i = 0; i < (arrays.fixes_units ? ARRAY_COUNT : CHANGE_UNITS); i++)
        params[1 + i] = param_array(&arrays.of[i]);
    if (!db_query(db, arrays.fixes_units ? fixing_statement : plain_statement, params, &rows, err))
        return false;
    counter_add(COUNTER_COMMIT_BATCHES, 1);
    for (size_t i = 0; i < count && row_next(&rows); i++)
        read_outcome(&rows, commits[i]);
    return true;
}
