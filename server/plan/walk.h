/*
 * The walk through the rows that came and went between two states of a table: prune in memory,
 * then ask the database which rows are alive. Plans, the change feed and edits all use it.
 */
#ifndef TARN_PLAN_WALK_H
#define TARN_PLAN_WALK_H

#include "catalog/history.h"
#include "plan/scan_task.h"

struct walk_spec {
    const struct backend *backend;
    struct lineage lineage;
    struct snapshot from, to;
    const struct column *schemas[2]; /* those whose columns the predicates name */
    const struct predicate *wanted;  /* a Parquet file is taken if it may hold such a row */
    /*
     * A segment's inline files make a scan task if any of them may match `any_inline`. The task
     * then has each one that may match `each_inline`. NULL stands for `wanted`. A row that is
     * wanted must match `any_inline`, and one that matches that must match `each_inline`.
     */
    const struct predicate *any_inline, *each_inline;
    int64_t deadline; /* monotonic; unless it is 0, a batch ends early after it */
    bool needs_proof; /* only measured statistics may rule a file out */
};

/* The `from` of a walk through the rows that a snapshot holds. */
struct snapshot walk_origin(const struct snapshot *to);

struct walk;

/* Goes on from `start`. */
struct walk *walk_new(struct arena *arena, const struct walk_spec *spec, struct scan_cursor start);
bool walk_is_done(const struct walk *walk);
struct scan_cursor walk_position(const struct walk *walk);
/*
 * The next scan tasks, of about `limit` files and perhaps of none. They live in `arena`. If what
 * the walk reads has expired meanwhile, that is an error: at a table's head, ERR_STALE.
 */
MUST_USE bool walk_next(struct walk *walk, struct db *db, struct arena *arena, size_t limit,
                        struct scan_task **tasks, size_t *count, struct error *err);

#endif
