#include "plan/walk.h"

#include "base/metrics.h"
#include "metadata/edits.h"
#include "metadata/live_rows.h"
#include "stats/pruner.h"
#include "stats/stats.h"
#include "stats/verdict.h"

/* No lease is shorter than twice this. */
#define KEEP_INTERVAL (SECOND / 2)

enum { ORIGIN = -1, MANY_DEAD = 64 };

struct walk {
    struct walk_spec spec;
    struct arena *arena;
    struct scan_cursor position;
    bool is_done;
    int64_t kept_at; /* monotonic: when its versions were last leased */

    /* The kind of change at `position`, once it has been entered. */
    bool is_entered;
    int64_t first, end; /* its files' ordinals lie between */
    int64_t edited_at;

    struct pruner wanted, gate, member;

    /* Neighbouring files nearly always share a mapping. */
    const struct mapping *mapping;
    struct bytes absent; /* the statistics of the columns that it lacks */
};

static const struct predicate anything = {PREDICATE_ALL};

struct snapshot walk_origin(const struct snapshot *to)
{
    return (struct snapshot){.version = ORIGIN, .edits = to->edits};
}

static bool is_of_changes(const struct walk_spec *spec)
{
    return spec->from.version != ORIGIN;
}

struct walk *walk_new(struct arena *arena, const struct walk_spec *spec, struct scan_cursor start)
{
    struct walk *walk = ARENA_NEW(arena, struct walk);

    if (start.edit <= spec->from.edits) {
        start.edit = spec->from.edits;
        start.change = CHANGE_ADDED;
    }
    *walk =
        (struct walk){*spec, arena, start, .kept_at = is_of_changes(spec) ? 0 : clock_monotonic()};
    if (!spec->any_inline)
        walk->spec.any_inline = spec->wanted;
    if (!spec->each_inline)
        walk->spec.each_inline = spec->wanted;
    spec = &walk->spec;
    walk->wanted = walk->gate = walk->member =
        (struct pruner){spec->backend->segments, arena, .file_count = spec->to.next_ordinal};
    /* A zone map does not say which of its bounds are only claims. Inline files have none such. */
    walk->wanted.predicate = spec->needs_proof ? &anything : spec->wanted;
    walk->gate.predicate = spec->needs_proof ? &anything : spec->any_inline;
    walk->member.predicate = spec->each_inline;
    return walk;
}

bool walk_is_done(const struct walk *walk)
{
    return walk->is_done;
}

struct scan_cursor walk_position(const struct walk *walk)
{
    return walk->position;
}

static bool enter_change(struct walk *walk, struct db *db, struct error *err)
{
    const struct walk_spec *spec = &walk->spec;
    struct edit edit = {.first_ordinal = spec->from.next_ordinal},
                next = {.first_ordinal = spec->to.next_ordinal};
    int64_t number = walk->position.edit;
    bool added = walk->position.change == CHANGE_ADDED;

    if ((number > spec->from.edits && !meta_read_edit(db, spec->lineage, number, &edit, err)) ||
        (added && number < spec->to.edits &&
         !meta_read_edit(db, spec->lineage, number + 1, &next, err)))
        return false;
    walk->is_entered = true;
    walk->first = added ? edit.first_ordinal + edit.moved_into : 0;
    walk->end = added ? next.first_ordinal : edit.first_ordinal;
    walk->edited_at = added ? 0 : edit.version;
    if (!added && (edit.moved_into || (walk->position.change == CHANGE_REVIVED && !edit.revives)))
        walk->end = 0;
    return true;
}

static void leave_change(struct walk *walk)
{
    struct scan_cursor at = walk->position;

    walk->is_entered = false;
    walk->is_done = at.change == CHANGE_ADDED && at.edit == walk->spec.to.edits;
    walk->position = at.change == CHANGE_ADDED ? (struct scan_cursor){at.edit + 1, CHANGE_DELETED}
                                               : (struct scan_cursor){at.edit, at.change + 1};
}

/* The kind of change's files in one segment, of which the walk may have passed some. */
struct reach {
    struct segment_address address;
    int64_t base; /* the segment's first ordinal */
    int64_t next_segment;
    struct file_bitmap files;
};

/* Finds the next segment with files of the kind of change. Its base is past the end if there is
 * none. */
static bool find_reach(const struct walk *walk, struct db *db, struct arena *arena,
                       struct reach *reach, struct error *err)
{
    int64_t from = MAX(walk->position.task_number / 2, walk->first);
    struct ordinals touched;

    *reach = (struct reach){.base = walk->end};
    if (from >= walk->end)
        return true;
    if (walk->position.change == CHANGE_ADDED) {
        reach->base = from - from % SEGMENT_FILES;
        reach->files =
            file_bitmap_of((size_t)(from - reach->base), (size_t)(walk->end - reach->base));
    } else {
        if (!meta_list_edited(db, arena, walk->spec.lineage, walk->position.edit, from,
                              SEGMENT_FILES, &touched, err))
            return false;
        for (size_t i = 0; i < touched.count; i++) {
            int64_t ordinal = touched.items[i];

            if (ordinal >= walk->end)
                break;
            reach->base = MIN(reach->base, ordinal - ordinal % SEGMENT_FILES);
            if (ordinal - reach->base < SEGMENT_FILES)
                file_bitmap_add(&reach->files, (size_t)(ordinal - reach->base));
        }
    }
    reach->next_segment = reach->base / SEGMENT_FILES + 1;
    reach->address = (struct segment_address){
        walk->spec.lineage, reach->base / SEGMENT_FILES,
        (size_t)MIN(walk->spec.to.next_ordinal - reach->base, SEGMENT_FILES)};
    return true;
}

/* As compaction leaves a table that takes small commits. */
static bool is_mostly_dead(const struct walk_spec *spec)
{
    return !is_of_changes(spec) && spec->to.next_ordinal > 2 * spec->to.files + MANY_DEAD;
}

/* Leaves the Parquet files that may be wanted in the reach, and gives its group of inline ones. */
static bool prune(struct walk *walk, struct db *db, struct arena *arena, struct reach *reach,
                  struct file_bitmap *group, struct error *err)
{
    const struct walk_spec *spec = &walk->spec;
    struct cache *segments = spec->backend->segments;
    struct file_bitmap inlined;

    *group = (struct file_bitmap){0};
    if (is_mostly_dead(spec) && !index_drop_dead(segments, db, arena, reach->address, &spec->to,
                                                 &reach->files, &reach->next_segment, err))
        return false;

    bool has_inline = spec->to.inline_bytes > 0 || is_of_changes(spec);
    struct pruner *first = has_inline ? &walk->gate : &walk->wanted;
    const struct file_bitmap all = reach->files;
    if (!pruner_apply(first, db, reach->address, &reach->files, err))
        return false;
    reach->next_segment = pruner_skip(first, reach->next_segment);
    if (!has_inline || file_bitmap_is_empty(&reach->files))
        return true;
    if (!index_inline(segments, db, arena, reach->address, &inlined, err))
        return false;

    struct file_bitmap passing = reach->files;
    file_bitmap_intersect(&passing, &inlined);
    file_bitmap_subtract(&reach->files, &inlined);
    if (walk->position.task_number <= 2 * reach->base && !file_bitmap_is_empty(&passing)) {
        *group = all;
        file_bitmap_intersect(group, &inlined);
    }
    return pruner_apply(&walk->member, db, reach->address, group, err) &&
           pruner_apply(&walk->wanted, db, reach->address, &reach->files, err);
}

struct gathered {
    struct ordinals ordinals;
    int64_t *segments; /* that they are in */
    size_t count;
    int64_t first;
    bool has_gaps; /* they are not just those from the first on */
};

static void gather_file(struct arena *arena, struct gathered *gathered, int64_t ordinal)
{
    if (gathered->ordinals.count == 0)
        gathered->first = ordinal;
    gathered->has_gaps |= ordinal != gathered->first + (int64_t)gathered->ordinals.count;
    ordinals_add(arena, &gathered->ordinals, ordinal);
}

/* Moves on within the kind of change until it has passed `limit` files that the cached statistics
 * keep. */
static bool gather(struct walk *walk, struct db *db, struct arena *arena, size_t limit,
                   struct gathered *gathered, struct error *err)
{
    struct ordinals *ordinals = &gathered->ordinals;
    struct file_bitmap group;
    struct reach reach;

    do {
        size_t index = 0, before = ordinals->count;

        if (!find_reach(walk, db, arena, &reach, err))
            return false;
        if (reach.base >= walk->end) {
            leave_change(walk);
            return true;
        }
        if (!prune(walk, db, arena, &reach, &group, err))
            return false;
        for (size_t i = 0; file_bitmap_next(&group, &i); i++)
            gather_file(arena, gathered, reach.base + (int64_t)i);
        for (; file_bitmap_next(&reach.files, &index) && ordinals->count < limit; index++)
            gather_file(arena, gathered, reach.base + (int64_t)index);
        if (ordinals->count > before)
            *ARENA_PUSH(arena, gathered->segments, gathered->count) = reach.address.number;
        walk->position.task_number = index < SEGMENT_FILES ? 2 * (reach.base + (int64_t)index) + 1
                                                           : 2 * reach.next_segment * SEGMENT_FILES;
    } while (ordinals->count < limit &&
             !(walk->spec.deadline && clock_monotonic() > walk->spec.deadline));
    return true;
}

static struct bytes joined(struct arena *arena, struct bytes first, struct bytes second)
{
    struct buf both = {.arena = arena};

    buf_add(&both, first);
    buf_add(&both, second);
    return buf_bytes(&both);
}

/* Gives a slice its mapping, and statistics for the columns that were added after it. */
static bool complete(struct walk *walk, struct db *db, struct arena *arena,
                     struct file_slice *slice, struct error *err)
{
    const struct walk_spec *spec = &walk->spec;
    struct file *file = &slice->file;

    if (!walk->mapping || walk->mapping->id != file->mapping) {
        struct buf absent = {.arena = walk->arena};

        if (!catalog_mapping(spec->backend->catalog, db, file->mapping, walk->arena, &walk->mapping,
                             err))
            return false;
        for (size_t i = 0; i < COUNT_OF(spec->schemas) && spec->schemas[i]; i++)
            stats_add_absent(&absent, walk->mapping->root, spec->schemas[i]);
        walk->absent = buf_bytes(&absent);
    }
    slice->mapping = walk->mapping;
    if (walk->absent.size)
        file->stats = joined(arena, file->stats, walk->absent);
    return true;
}

static int64_t slot_of(const struct file *file)
{
    return file->is_inline ? 2 * (file->ordinal - file->ordinal % SEGMENT_FILES)
                           : 2 * file->ordinal + 1;
}

/* Judges by each file's own statistics, so that a scan task does not depend on what was cached. */
static bool admit(const struct walk_spec *spec, struct arena *arena, struct scan_task *task)
{
    size_t kept = 0;
    bool passes = false;

    if (!task->slices->file.is_inline)
        return stats_may_match(arena, spec->wanted,
                               file_statistics(&task->slices->file, spec->needs_proof));
    for (size_t i = 0; i < task->count; i++) {
        struct bytes stats = task->slices[i].file.stats;

        passes = passes || stats_may_match(arena, spec->any_inline, stats);
        if (stats_may_match(arena, spec->each_inline, stats))
            task->slices[kept++] = task->slices[i];
    }
    task->count = kept;
    return passes;
}

static bool look_up(struct db *db, struct arena *arena, struct lineage lineage,
                    struct liveness when, struct gathered *gathered, struct file_slice **slices,
                    size_t *count, struct error *err)
{
    int64_t first = gathered->first, end = first + (int64_t)gathered->ordinals.count;

    if (gathered->has_gaps || first == end || when.not_after != NO_EDIT)
        return meta_read_slices(db, arena, lineage, when, gathered->ordinals, slices, count, err);
    return meta_read_slice_range(db, arena, lineage, when.after, first, end, slices, count, err);
}

static bool next_tasks(struct walk *walk, struct db *db, struct arena *arena, size_t limit,
                       struct scan_task **tasks, size_t *count, struct error *err)
{
    struct gathered gathered = {0};
    struct ordinals *ordinals = &gathered.ordinals;
    struct scan_cursor at = walk->position;
    const struct liveness when[] = {[CHANGE_DELETED] = {at.edit - 1, at.edit},
                                    [CHANGE_REVIVED] = {at.edit, at.edit - 1},
                                    [CHANGE_ADDED] = {at.edit, NO_EDIT}};
    struct file_slice *slices = NULL;
    size_t slice_count = 0;

    if ((!walk->is_entered && !enter_change(walk, db, err)) ||
        !gather(walk, db, arena, limit, &gathered, err) ||
        !look_up(db, arena, walk->spec.lineage, when[at.change], &gathered, &slices, &slice_count,
                 err))
        return false;
    counter_add(COUNTER_PLAN_CANDIDATES, ordinals->count);
    if (ordinals->count >= slice_count + MANY_DEAD && walk->spec.to.is_head)
        for (size_t i = 0; i < gathered.count; i++)
            index_forget_dead(walk->spec.backend->segments, walk->spec.lineage,
                              gathered.segments[i]);
    for (size_t start = 0, end; start < slice_count; start = end) {
        at.task_number = slot_of(&slices[start].file);
        for (end = start; end < slice_count && slot_of(&slices[end].file) == at.task_number; end++)
            if (!complete(walk, db, arena, &slices[end], err))
                return false;

        struct scan_task task = {&slices[start], end - start, at, walk->edited_at};
        if (admit(&walk->spec, arena, &task))
            *ARENA_PUSH(arena, *tasks, *count) = task;
    }
    return true;
}

/* After the reading, so that it also shows that nothing was taken away before it was read. */
static bool keep_versions(struct walk *walk, struct db *db, struct error *err)
{
    const struct walk_spec *spec = &walk->spec;
    bool with_later = is_of_changes(spec);
    int64_t now = clock_monotonic();

    if (walk->kept_at && now - walk->kept_at < KEEP_INTERVAL)
        return true;
    walk->kept_at = now;
    if (meta_keep_version(db, spec->lineage, (with_later ? spec->from : spec->to).version,
                          with_later, err))
        return true;
    if (err->code == ERR_VERSION_EXPIRED && !with_later && spec->to.is_head)
        error_set(err, ERR_STALE, "the table keeps changing; try again");
    return false;
}

bool walk_next(struct walk *walk, struct db *db, struct arena *arena, size_t limit,
               struct scan_task **tasks, size_t *count, struct error *err)
{
    *count = 0;
    return next_tasks(walk, db, arena, limit, tasks, count, err) && keep_versions(walk, db, err);
}
