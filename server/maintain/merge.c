#include "maintain/merge.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "catalog/moves.h"
#include "ingest/produce.h"
#include "rows/groups.h"

#define SORTED "sorted.parquet"

/* Each cut reads the whole file, so many are made in rounds. */
enum { CUTS_AT_ONCE = 8 };

/* Where each new file begins among the sorted rows. */
struct cuts {
    struct row_range *ranges;
    bool *is_owned;
    size_t count;
    int64_t full_rows; /* about what fills a file */
};

/* Each live row must come once: a file with more rows than it claims would number them wrongly. */
static bool record_order(struct pass *pass, const struct merge *merge,
                         const struct copy_order *order, struct moves_writer *moves,
                         struct error *err)
{
    int64_t total = input_rows(order->input), count = 0, number;
    uint8_t *seen = arena_alloc(pass->arena, howmany((size_t)total, 8));
    struct bytes numbers;

    if (!rows_order(pass->worker, pass->arena, order, &numbers, err))
        return false;
    for (; rows_order_next(&numbers, &number) && number < total; count++) {
        if (row_selection_take(seen, number))
            break;
        row_selection_set(seen, number);
        moves_add(moves, number);
    }
    return (count == merge->rows && numbers.size == 0) ||
           fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts");
}

static void cut_evenly(struct arena *arena, struct cuts *cuts, struct row_range group,
                       bool is_owned)
{
    int64_t rows = group.end - group.start;
    int64_t files = rows ? MAX((rows + cuts->full_rows / 2) / cuts->full_rows, 1) : 0;

    for (int64_t i = 0; i < files; i++) {
        size_t count = cuts->count;

        *ARENA_PUSH(arena, cuts->is_owned, count) = is_owned;
        *ARENA_PUSH(arena, cuts->ranges, cuts->count) = (struct row_range){
            group.start + rows * i / files, group.start + rows * (i + 1) / files};
    }
}

static int compare_groups(const void *a, const void *b)
{
    const struct row_range *left = a, *right = b;
    int64_t order =
        left->start != right->start ? left->start - right->start : left->end - right->end;

    return (order > 0) - (order < 0);
}

static bool find_cuts(struct pass *pass, const struct merge *merge, const struct input *sorted,
                      struct cuts *cuts, struct error *err)
{
    const struct layout *layout = merge->layout;
    struct row_range *groups = NULL;
    struct bytes parquet;
    size_t count = 0;
    int64_t done = 0;

    if (!file_map(pass->arena, worker_path(pass->worker, pass->arena, SORTED), &parquet, err))
        return false;
    cuts->full_rows = MAX(merge->rows * layout->file_size /
                              layout_weight(layout, (int64_t)parquet.size, merge->rows),
                          1);
    if (layout->has_tenants &&
        !rows_find_groups(pass->worker, pass->arena, sorted,
                          (struct group_search){layout->sort_by[0], merge->rewrite->tenants,
                                                merge->rewrite->tenant_count,
                                                howmany(cuts->full_rows, OWNED_SHARE)},
                          &groups, &count, err))
        return false;
    if (count > 1)
        qsort(groups, count, sizeof(*groups), compare_groups);
    for (size_t i = 0; i < count; i++) {
        if (groups[i].start < done)
            continue;
        cut_evenly(pass->arena, cuts, (struct row_range){done, groups[i].start}, false);
        cut_evenly(pass->arena, cuts, groups[i], true);
        done = groups[i].end;
    }
    cut_evenly(pass->arena, cuts, (struct row_range){done, merge->rows}, false);
    return true;
}

static bool store_output(struct pass *pass, struct merge *merge, const struct input *written,
                         struct error *err)
{
    struct file *file = &merge->outputs[merge->count];

    if (!produce_from(pass_workspace(pass), written, &PREDICATE_TRUE, pass->arena, file, err))
        return false;
    merge->count++;
    return file->rows == written->sources->rows ||
           fail(err, ERR_WORKER_FAILED, "the worker wrote other rows than it was asked for");
}

/* The input has just the rows of these ranges. */
static bool cut_up(struct pass *pass, struct merge *merge, const struct input *input,
                   const struct row_range *ranges, size_t count, struct error *err)
{
    struct arena *arena = pass->arena;
    size_t share = howmany(count, CUTS_AT_ONCE);

    if (count == 1)
        return store_output(pass, merge, input, err);
    for (size_t first = 0; first < count; first += share) {
        size_t some = MIN(share, count - first);
        struct source part = {arena_printf(arena, "%s.part", input->sources->file)};
        struct copy_order order = {input, .output = part.file,
                                   .within = {ranges[first].start - ranges->start,
                                              ranges[first + some - 1].end - ranges->start}};

        if (!rows_copy(pass->worker, arena, &order, &part.rows, err))
            return false;
        part.rows = order.within.end - order.within.start;
        if (!cut_up(pass, merge, &(struct input){input->schema, &part, 1}, ranges + first, some,
                    err))
            return false;
        unlink(worker_path(pass->worker, arena, part.file));
    }
    return true;
}

bool merge_files(struct pass *pass, struct merge *merge, struct error *err)
{
    struct input input = {pass->schema->root};
    struct copy_order order = {&input, scan_task_selection(pass->arena, &merge->inputs),
                               .output = SORTED, .sort_by = merge->layout->sort_by,
                               merge->layout->sort_count};
    struct moves_writer moves = {.runs.arena = pass->arena};
    struct cuts cuts = {0};
    int64_t written;

    for (size_t i = 0; i < merge->inputs.count; i++)
        merge->rows += merge->inputs.slices[i].rows.count;

    const struct input sorted = INPUT_OF(input.schema, SORTED, .rows = merge->rows);
    if (!scan_task_stage(pass_workspace(pass), pass->lineage, &merge->inputs, &input, err) ||
        !record_order(pass, merge, &order, &moves, err) ||
        !rows_copy(pass->worker, pass->arena, &order, &written, err))
        return false;
    if (written != merge->rows)
        return fail(err, ERR_UNREADABLE_FILE, "it does not hold the rows that its footer counts");
    if (!find_cuts(pass, merge, &sorted, &cuts, err))
        return false;
    merge->outputs = ARENA_ARRAY(pass->arena, struct file, cuts.count);
    merge->is_owned = cuts.is_owned;
    if (!cut_up(pass, merge, &sorted, cuts.ranges, cuts.count, err))
        return false;
    merge->moves = moves_finish(&moves, pass->schema->version, merge->inputs.slices,
                                merge->inputs.count, merge->outputs, merge->count);
    return true;
}
