/* One compaction: reads its files at the head, has them merged, and commits that. */
#include "maintain/merge.h"

#include <unistd.h>

#include "base/log.h"
#include "base/metrics.h"
#include "catalog/moves.h"
#include "metadata/compaction.h"
#include "metadata/live_rows.h"
#include "metadata/objects.h"
#include "stats/measure.h"

/* A commit waits for a moment in which no writer holds a lock on the table. */
#define LOCK_PATIENCE (10 * SECOND)
#define LOCK_INTERVAL (5 * MILLISECOND)

struct compaction {
    struct merge merge;
    struct snapshot base;
    struct ordinals ordinals;
};

static bool read_inputs(struct pass *pass, struct compaction *c, struct error *err)
{
    const struct rewrite *rewrite = c->merge.rewrite;
    struct scan_task *inputs = &c->merge.inputs;

    for (size_t i = 0; i < rewrite->count; i++)
        ordinals_add(pass->arena, &c->ordinals, rewrite->ordinals[i]);
    if (!history_snapshot(&pass->db, pass->lineage, POINT_HEAD, &c->base, err) ||
        !meta_read_slices(&pass->db, pass->arena, pass->lineage, LIVE_AFTER(c->base.edits),
                          c->ordinals, &inputs->slices, &inputs->count, err))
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
                          struct ordinals *emptied, struct position_list *deleted,
                          struct error *err)
{
    const struct scan_task *read = &c->merge.inputs;
    struct file_slice *live = read->slices;
    size_t count = read->count, next = 0;
    struct position_list late = {0};

    if (last_edit != c->base.edits &&
        !meta_read_slices(&pass->db, pass->arena, pass->lineage, LIVE_AFTER(last_edit), c->ordinals,
                          &live, &count, err))
        return false;
    for (const struct file_slice *slice = read->slices; slice < read->slices + read->count;
         slice++) {
        struct row_set left = {0};

        if (next < count && live[next].file.ordinal == slice->file.ordinal) {
            left = live[next++].rows;
            ordinals_add(pass->arena, emptied, slice->file.ordinal);
        }
        position_list_add(pass->arena, &late, slice->file.ordinal,
                          row_set_minus(pass->arena, slice->rows, left));
    }
    return late.count == 0 || moves_apply(pass->arena, c->merge.moves, 0, late, deleted) ||
           fail(err, ERR_INTERNAL, "the moves of a compaction are damaged");
}

static struct compacted_file *describe_outputs(struct arena *arena, const struct merge *merge,
                                               struct position_list deleted)
{
    struct compacted_file *outputs = ARENA_ARRAY(arena, struct compacted_file, merge->count);

    for (size_t i = 0; i < merge->count; i++)
        outputs[i] = (struct compacted_file){merge->outputs[i], merge->is_owned[i],
                                             (int32_t)merge->outputs[i].rows};
    for (const struct file_positions *gone = deleted.items; gone < deleted.items + deleted.count;
         gone++) {
        struct compacted_file *output = &outputs[gone->ordinal];
        struct row_set live = row_set_minus(arena, (struct row_set){output->file.rows}, gone->rows);
        struct buf stored = {.arena = arena};

        row_set_write(&stored, live);
        output->live = (int32_t)live.count;
        output->live_rows = buf_bytes(&stored);
    }
    return outputs;
}

static bool publish(struct pass *pass, struct compaction *c, struct error *err)
{
    const struct merge *merge = &c->merge;
    struct new_compaction record = {.count = merge->count,
                                    .moves = merge->moves,
                                    .layout = layout_mark(merge->layout),
                                    .level = merge->rewrite->level};
    struct position_list deleted = {0};
    struct db *db = &pass->db;
    int64_t last_edit;

    if (!db_begin(db, err) ||
        !meta_begin_compaction(db, pass->lineage, c->base.version, &last_edit, err))
        return false;
    if (!carry_deletes(pass, c, last_edit, &record.emptied, &deleted, err))
        return false;
    record.outputs = describe_outputs(pass->arena, merge, deleted);
    return meta_record_compaction(db, pass->arena, pass->lineage, &record, err) &&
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
    if (merge->count == 0 || meta_abandon_pending(&pass->db, keys, merge->count, &err))
        return;
    db_release(&pass->db); /* they expire by themselves */
    log_event(LOG_WARNING, "outputs_not_abandoned",
              log_number("table_id", pass->lineage.relation_id), log_text("cause", err.detail));
}

static bool read_alone(struct pass *pass, const void *argument, struct error *err)
{
    const struct scan_task *task = argument;
    struct input input = {pass->schema->root};
    struct measurement found;

    return scan_task_stage(pass_workspace(pass), pass->lineage, task, &input, err) &&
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
        scan_task_report(&pass->db, pass->lineage, &alone, &err);
        scan_task_blame(&alone, &err, failure);
    }
}

static bool compact(struct pass *pass, const void *argument, struct error *err)
{
    struct compaction c = {*(const struct merge *)argument};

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
