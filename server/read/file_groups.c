#include "read/file_groups.h"

#include <sys/param.h>

#include "access/confirm.h"
#include "base/clock.h"
#include "catalog/history.h"
#include "metadata/edits.h"

enum { SMALL_GROUP_FILES = 128 };

/* A group's scan tasks, by their numbers, and the files that those may have, by their ordinals. */
struct group_range {
    int64_t first_task, end_task;
    int64_t first_file, end_file;
};

/* It has no padding, since its bytes are hashed. */
struct group_key {
    struct digest scope, seal_key, variant;
    struct group_range range;
    int64_t schema_version, period_number;
};

struct known_group {
    int64_t version, edits; /* at which it was planned */
    int64_t next_task;      /* no later group below this had a file then */
    struct bytes summary;   /* empty if it has no file */
    struct digest last_memo;
};

struct group_progress {
    struct read_context *context;
    struct snapshot snapshot;
    int64_t last_edit, period_number;

    struct group_range range;
    struct arena *scratch; /* for one group */
    struct planning planning;
    bool is_planning;

    struct ordinals edited; /* the files that have been edited after the edit `edited_since` */
    int64_t edited_since;
    struct digest *remembered; /* a memo of each group that came from the cache */
    size_t remembered_count;
    bool distrusts_cache;
};

static bool is_cut_by_count(const struct file_groups *groups)
{
    return groups->scope.table->rules != NULL;
}

/* The last segment begins with a group for its inline files, which may lie anywhere in it. */
static struct group_range range_from(int64_t task, int64_t file_count)
{
    int64_t first = task_number_first_ordinal(task), segment = first / SEGMENT_FILES;
    int64_t end = first + SMALL_GROUP_FILES;

    if (segment < file_count / SEGMENT_FILES)
        return (struct group_range){task, task_number_of_segment(segment + 1), first,
                                    first + SEGMENT_FILES};
    if (task == task_number_of_segment(segment))
        return (struct group_range){task, task_number_of_parquet(first), first, file_count};
    return (struct group_range){task, task_number_of_parquet(end), first, MIN(end, file_count)};
}

static struct group_key key_of(const struct file_groups *groups)
{
    const struct group_progress *progress = groups->progress;

    return (struct group_key){
        .scope = groups->scope.digest,
        .seal_key = groups->scope.caller->secrets.seal.keys[0],
        .range = progress->range,
        .variant = groups->variant,
        .schema_version = progress->snapshot.schema_version,
        .period_number = progress->period_number,
    };
}

static void take_group(struct file_groups *groups, struct bytes summary, int64_t next_task)
{
    struct arena *arena = groups->scope.caller->arena;

    if (summary.size > 0)
        *ARENA_PUSH(arena, groups->summaries, groups->count) = bytes_copy(arena, summary);
    groups->progress->range.first_task = next_task;
}

/* Which files an edit touched is known only for as long as the version before it is kept. */
static bool is_unedited(struct file_groups *groups, const struct known_group *known, bool *is_same,
                        struct error *err)
{
    struct group_progress *progress = groups->progress;
    struct caller *caller = groups->scope.caller;

    *is_same = known->edits == progress->snapshot.edits;
    if (known->edits >= progress->snapshot.edits || known->version < progress->snapshot.horizon)
        return true;
    if (progress->edited_since != known->edits &&
        !meta_list_edited_since(&caller->db, caller->arena, groups->scope.table->lineage,
                                known->edits, progress->snapshot.next_ordinal, &progress->edited,
                                err))
        return false;
    progress->edited_since = known->edits;
    *is_same = true;
    for (size_t i = 0; i < progress->edited.count && *is_same; i++)
        *is_same = progress->edited.items[i] < progress->range.first_file ||
                   progress->edited.items[i] >= progress->range.end_file;
    return true;
}

static void remember(const struct file_groups *groups, struct known_group known)
{
    struct group_key key = key_of(groups);
    struct arena *home = arena_new();

    known.version = groups->progress->snapshot.version;
    known.edits = groups->progress->snapshot.edits;
    known.summary = bytes_copy(home, known.summary);
    cache_put(groups->cache, BYTES_OF(key), arena_copy(home, &known, sizeof(known)), home,
              groups->progress->scratch);
}

static bool recall(struct file_groups *groups, bool *is_known, struct error *err)
{
    struct group_progress *progress = groups->progress;
    struct group_key key = key_of(groups);
    const struct known_group *cached = cache_get(groups->cache, BYTES_OF(key), progress->scratch);

    *is_known = false;
    if (!cached || progress->distrusts_cache)
        return true;
    if (!is_unedited(groups, cached, is_known, err))
        return false;
    if (!*is_known)
        return true;

    struct known_group known = *cached;
    if (known.edits != progress->snapshot.edits) {
        if (progress->snapshot.last_revival > known.edits)
            known.next_task = progress->range.end_task;
        remember(groups, known);
    }
    if (known.summary.size > 0)
        *ARENA_PUSH(groups->scope.caller->arena, progress->remembered, progress->remembered_count) =
            known.last_memo;
    take_group(groups, known.summary, known.next_task);
    return true;
}

static bool begin_group(struct file_groups *groups, struct error *err)
{
    struct group_progress *progress = groups->progress;
    struct plan_query query = {
        .table = groups->scope.table,
        .at = POINT_VERSION(groups->version),
        .terms = ICEBERG_TERMS,
        .position.task_number = progress->range.first_task,
        .fills_page = true,
        .arena = progress->scratch,
    };
    bool is_known;

    arena_reset(progress->scratch);
    if (is_cut_by_count(groups)) {
        query.page_size = SEGMENT_FILES;
    } else {
        progress->range = range_from(progress->range.first_task, progress->snapshot.next_ordinal);
        query.end_task = progress->range.end_task;
        if (!recall(groups, &is_known, err))
            return false;
        if (is_known)
            return true;
    }
    progress->planning = (struct planning){.query = query, .urls = groups->urls};
    progress->is_planning = true;
    return read_plan(progress->context, &progress->planning, err);
}

static bool end_group(struct file_groups *groups, struct error *err)
{
    struct group_progress *progress = groups->progress;
    const struct planning *planning = &progress->planning;
    struct known_group known = {.next_task =
                                    task_number_of_parquet(progress->snapshot.next_ordinal)};

    progress->is_planning = false;
    if (planning->has_more)
        known.next_task = planning->next_position.task_number;
    if (planning->count > 0) {
        struct group_product product =
            groups->render(groups, planning, progress->last_edit, progress->scratch);

        if (!read_keep_memos(&groups->scope, product.memos, product.memo_count, groups->memo_life,
                             err))
            return false;
        known.summary = product.summary;
        known.last_memo = product.memos[product.memo_count - 1].digest;
    }
    if (!is_cut_by_count(groups)) {
        /* Only whole segments are skipped, since the last one may still get files. */
        int64_t next_file =
            MIN(task_number_first_ordinal(known.next_task), progress->snapshot.next_ordinal);

        known.next_task =
            MAX(progress->range.end_task, task_number_of_segment(next_file / SEGMENT_FILES));
        remember(groups, known);
    }
    take_group(groups, known.summary, known.next_task);
    return true;
}

/* An erasure or a crash of the database may have taken the memos that the cache speaks of. */
static bool finish(struct file_groups *groups, struct error *err)
{
    struct group_progress *progress = groups->progress;

    if (!read_has_memos(&groups->scope, progress->remembered, progress->remembered_count,
                        &groups->is_done, err))
        return false;
    if (groups->is_done)
        return access_confirm(groups->scope.caller, groups->scope.table, err);
    progress->distrusts_cache = true;
    progress->range.first_task = 0;
    progress->remembered_count = groups->count = 0;
    progress->remembered = NULL;
    groups->summaries = NULL;
    return true;
}

bool read_groups(struct read_context *context, struct file_groups *groups, struct error *err)
{
    struct caller *caller = context->caller;
    struct group_progress *progress = ARENA_NEW(caller->arena, struct group_progress);
    struct lineage lineage = groups->scope.table->lineage;
    struct edit edit = {0};

    *progress = (struct group_progress){
        .context = context,
        .period_number = clock_now() / groups->period,
        .scratch = arena_child(caller->arena),
        .edited_since = -1,
    };
    groups->progress = progress;
    if (!history_snapshot(&caller->db, lineage, POINT_VERSION(groups->version), &progress->snapshot,
                          err))
        return false;
    if (progress->snapshot.edits > 0 &&
        !meta_read_edit(&caller->db, lineage, progress->snapshot.edits, &edit, err) &&
        err->code != ERR_VERSION_EXPIRED)
        return false;
    progress->last_edit = edit.version;
    return true;
}

bool read_groups_advance(struct file_groups *groups, struct error *err)
{
    struct group_progress *progress = groups->progress;

    while (!groups->is_done) {
        bool has_more =
            task_number_first_ordinal(progress->range.first_task) < progress->snapshot.next_ordinal;

        if (!activity_check(activity_current(), err))
            return false;
        if (!progress->is_planning) {
            if (has_more ? !begin_group(groups, err) : !finish(groups, err))
                return false;
            continue;
        }
        if (!read_plan_advance(&progress->planning, err))
            return false;
        if (progress->planning.stage != PLANNING_DONE)
            return true;
        if (!end_group(groups, err))
            return false;
    }
    return true;
}
