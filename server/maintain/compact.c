/* One compaction: reads its files at the head, has them merged, and commits that. */
#include "maintain/merge.h"

#include <unistd.h>

#include "base/log.h"
#include "base/metrics.h"
#include "catalog/moves.h"
#include "stats/measure.h"

/* A commit waits for a moment in which no writer holds a lock on the table. */
#define LOCK_PATIENCE (10 * SECOND)
#define LOCK_INTERVAL (5 * MILLISECOND)

struct compaction {
    struct merge merge;
    struct snapshot base;
    struct param_array ordinals;
};

static bool read_inputs(struct pass *pass, struct compaction *c, struct error *err)
{
    const struct rewrite *rewrite = c->merge.rewrite;
    struct scan_task *inputs = &c->merge.inputs;

    for (size_t i = 0; i < rewrite->count; i++)
        param_array_add(&c->ordinals, param_bigint(rewrite->ordinals[i]));
    if (!history_snapshot(&pass->db, pass->table, POINT_HEAD, &c->base, err) ||
        !files_alive(&pass->db, pass->table, (struct liveness){c->base.edits, NO_EDIT},
                     &c->ordinals, &inputs->slices, &inputs->count, err))
        return false;
    if (c->base.schema_version != pass->schema->version)
        return fail(err, ERR_STALE, "the schema has changed");
    for (struct file_slice *slice = inputs->slices; slice < inputs->slices + inputs->count; slice++)
        if (!catalog_mapping(pass->backend->catalog, &pass->db, slice->file.mapping, pass->arena,
                             &slice->mapping, err))
            return false;
    return true;
}

/* Gives the inputs that still have rows, and the rows of the outputs that have been deleted. */
static bool carry_deletes(struct pass *pass, struct compaction *c, int64_t last_edit,
                          struct param_array *emptied, struct position_list *deleted,
                          struct error *err)
{
    const struct scan_task *read = &c->merge.inputs;
    struct file_slice *live = read->slices;
    size_t count = read->count, next = 0;
    struct position_list late = {0};

    if (last_edit != c->base.edits &&
        !files_alive(&pass->db, pass->table, (struct liveness){last_edit, NO_EDIT}, &c->ordinals,
                     &live, &count, err))
        return false;
    for (const struct file_slice *slice = read->slices; slice < read->slices + read->count;
         slice++) {
        struct row_set left = {0};

        if (next < count && live[next].file.ordinal == slice->file.ordinal) {
            left = live[next++].rows;
            param_array_add(emptied, param_bigint(slice->file.ordinal));
        }
        position_list_add(pass->arena, &late, slice->file.ordinal,
                          row_set_minus(pass->arena, slice->rows, left));
    }
    return late.count == 0 || moves_apply(pass->arena, c->merge.moves, 0, late, deleted) ||
           fail(err, ERR_INTERNAL, "the moves of a compaction are damaged");
}

/* The arrays that commit_compaction takes, in its order. */
enum { OBJECTS, SIZES, ROWS, MAPPINGS, STATS, OWNED, LIVES, ROW_SETS, ARRAY_COUNT };

static void describe_outputs(struct arena *arena, const struct merge *merge,
                             struct position_list deleted, struct param *params)
{
    struct param_array arrays[ARRAY_COUNT] = {0};

    for (size_t i = 0, next = 0; i < merge->count; i++) {
        const struct file *file = &merge->outputs[i];
        bool has_deleted = next < deleted.count && deleted.items[next].ordinal == (int64_t)i;
        struct row_set live = {file->rows};
        struct buf stored = {.arena = arena};

        if (has_deleted)
            live = row_set_minus(arena, live, deleted.items[next++].rows);
        row_set_write(&stored, live);

        const struct param cells[ARRAY_COUNT] = {
            [OBJECTS] = param_bytea(BYTES_OF(file->key)),
            [SIZES] = param_bigint(file->size),
            [ROWS] = param_bigint(file->rows),
            [MAPPINGS] = param_integer(file->mapping),
            [STATS] = param_bytea(file->stats),
            [OWNED] = param_boolean(merge->is_owned[i]),
            [LIVES] = param_integer((int32_t)live.count),
            [ROW_SETS] = param_if(has_deleted, param_bytea(buf_bytes(&stored))),
        };
        for (size_t j = 0; j < ARRAY_COUNT; j++) {
            if (i == 0)
                arrays[j] = param_array_new(arena, cells[j].type);
            param_array_add(&arrays[j], cells[j]);
            params[j] = param_array(&arrays[j]);
        }
    }
}

static bool publish(struct pass *pass, struct compaction *c, struct error *err)
{
    struct param_array emptied = param_array_new(pass->arena, SQL_BIGINT);
    const struct merge *merge = &c->merge;
    struct position_list deleted = {0};
    struct db *db = &pass->db;
    struct row row;

    if (!db_begin(db, err) ||
        !db_query_row(db, "SELECT begin_compaction($1, $2)",
                      PARAMS(param_integer(pass->table), param_bigint(c->base.version)), &row,
                      err) ||
        !carry_deletes(pass, c, row_bigint(&row), &emptied, &deleted, err))
        return false;

    struct param params[5 + ARRAY_COUNT + 1] = {
        param_integer(pass->table), param_array(&emptied), param_bytea(merge->moves),
        param_integer(layout_mark(merge->layout)), param_integer(merge->rewrite->level)};
    describe_outputs(pass->arena, merge, deleted, params + 5);
    return db_query(
               db,
               "SELECT commit_compaction($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
               params, NULL, err) &&
           db_commit(db, err);
}

static bool publish_between_locks(struct pass *pass, struct compaction *c, struct error *err)
{
    int64_t deadline = clock_monotonic() + LOCK_PATIENCE;

    while (!publish(pass, c, err)) {
        db_release(&pass->db);
        if (err->code != ERR_LOCKED || clock_monotonic() > deadline || *pass->is_stopping)
            return false;
        usleep(LOCK_INTERVAL);
    }
    return true;
}

static void abandon_outputs(struct pass *pass, const struct merge *merge)
{
    struct object_key *keys = ARENA_ARRAY(pass->arena, struct object_key, merge->count);
    struct error err;

    for (size_t i = 0; i < merge->count; i++)
        keys[i] = merge->outputs[i].key;
    db_release(&pass->db);
    if (merge->count == 0 || keys_abandon(&pass->db, keys, merge->count, &err))
        return;
    db_release(&pass->db); /* they expire by themselves */
    log_event(LOG_WARNING, "outputs_not_abandoned", log_number("table_id", pass->table),
              log_text("cause", err.detail));
}

static bool read_alone(struct pass *pass, const void *argument, struct error *err)
{
    const struct scan_task *task = argument;
    struct input input = {pass->schema->root};
    struct measurement found;

    return scan_task_stage(pass->backend, pass->worker, &pass->db, pass->table, task, &input,
                           err) &&
           stats_measure(pass->worker, pass->arena, &input, &PREDICATE_TRUE, &found, err) &&
           (found.rows == task->slices->file.rows ||
            fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts"));
}

/* Finds the files that failed the merge, so that the next can go on without them. */
static void report_culprits(struct pass *pass, const struct scan_task *inputs,
                            struct error *failure)
{
    worker_clear(pass->worker);
    for (size_t i = 0; i < inputs->count && !*pass->is_stopping; i++) {
        const struct scan_task alone = {&inputs->slices[i], 1};
        struct error err;

        if (alone.slices->file.is_inline || pass_run(pass, read_alone, &alone, &err))
            continue;
        if (err.code == ERR_WORKER_FAILED && !*pass->is_stopping) /* for the second time */
            err.code = ERR_UNREADABLE_FILE;
        scan_task_report(&pass->db, pass->table, &alone, &err);
        scan_task_blame(&alone, &err, failure);
    }
}

static bool compact(struct pass *pass, const void *argument, struct error *err)
{
    struct compaction c = {*(const struct merge *)argument,
                           .ordinals = param_array_new(pass->arena, SQL_BIGINT)};

    if (!read_inputs(pass, &c, err))
        return false;
    if (c.merge.inputs.count == 0)
        return true;

    bool is_merged = merge_files(pass, &c.merge, err);
    if (!is_merged || !publish_between_locks(pass, &c, err)) {
        abandon_outputs(pass, &c.merge);
        if (!is_merged && (scan_task_is_at_fault(err->code) || err->code == ERR_WORKER_FAILED))
            report_culprits(pass, &c.merge.inputs, err);
        return false;
    }
    pass->has_changed = true;
    counter_add(COUNTER_COMPACTIONS, 1);
    counter_add(COUNTER_COMPACTED_ROWS, (uint64_t)c.merge.rows);
    return true;
}

bool compact_files(struct pass *pass, const struct layout *layout, const struct rewrite *rewrite,
                   struct error *err)
{
    return pass_run(pass, compact, &(struct merge){layout, rewrite}, err);
}
