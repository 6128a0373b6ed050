#include "stats/index.h"

#include "base/metrics.h"
#include "catalog/files.h"

/* A table's last segment is rebuilt only once it lacks this many files. Until then they are kept.
 */
enum { MAX_UNSEEN = 32 };

/* In a key, in place of the id of a column. */
enum { INLINE_FILES = 0, DEAD_FILES = -1 };

struct lookup {
    struct cache *segments;
    struct db *db;
    struct segment_address address;
    struct bytes *packed; /* read at the first miss, for all the columns that miss */
    size_t packed_count;
    struct error *err;
};

static bool is_current(const struct segment *segment, size_t count)
{
    return segment && segment_count(segment) + (count < SEGMENT_FILES ? MAX_UNSEEN : 0) >= count;
}

static bool find_segment(struct lookup *lookup, const struct column *column,
                         const struct segment **segment)
{
    const struct segment_address *address = &lookup->address;
    const int64_t key[] = {address->table, column->id, address->number};

    *segment = cache_get(lookup->segments, BYTES_OF(key), lookup->db->arena);
    if (is_current(*segment, address->count)) {
        counter_add(COUNTER_SEGMENT_HITS, 1);
        return true;
    }
    if (!lookup->packed &&
        !files_stats(lookup->db, address->table, address->number * SEGMENT_FILES, SEGMENT_FILES,
                     &lookup->packed, &lookup->packed_count, lookup->err))
        return false;

    struct arena *home = arena_new();
    *segment =
        segment_build(home, column, lookup->packed, MAX(lookup->packed_count, address->count));
    cache_put(lookup->segments, BYTES_OF(key), *segment, home, lookup->db->arena);
    counter_add(COUNTER_SEGMENT_LOADS, 1);
    return true;
}

static bool prune(struct lookup *lookup, const struct predicate *predicate, struct file_set *files)
{
    const struct segment *segment;
    struct file_set matches = {0};

    if (file_set_is_empty(files) || predicate->kind == PREDICATE_COMPARE)
        return true;
    if (predicate->kind == PREDICATE_WITHIN) {
        if (!find_segment(lookup, predicate->column, &segment))
            return false;
        matches = segment_match(segment, predicate);
        file_set_intersect(files, &matches);
        return true;
    }
    for (size_t i = 0; i < predicate->count; i++) {
        struct file_set some = *files;

        if (!prune(lookup, &predicate->terms[i], predicate->kind == PREDICATE_ALL ? files : &some))
            return false;
        file_set_unite(&matches, &some);
    }
    if (predicate->kind == PREDICATE_ANY)
        *files = matches;
    return true;
}

bool index_prune(struct cache *segments, struct db *db, struct segment_address address,
                 const struct predicate *predicate, struct file_set *files, struct error *err)
{
    struct arena *outer = db->arena;

    /* A cold plan passes through every segment, and must hold on to none of them. */
    db->arena = arena_new();

    bool ok = prune(&(struct lookup){segments, db, address, .err = err}, predicate, files);
    arena_free(db->arena);
    db->arena = outer;
    return ok;
}

struct inline_files {
    size_t count; /* of the files that have been looked at */
    struct file_set set;
};

bool index_inline(struct cache *segments, struct db *db, struct segment_address address,
                  struct file_set *files, struct error *err)
{
    const int64_t key[] = {address.table, INLINE_FILES, address.number};
    const struct inline_files *cached = cache_get(segments, BYTES_OF(key), db->arena);
    struct inline_files known = cached ? *cached : (struct inline_files){0};
    int64_t first = address.number * SEGMENT_FILES;
    struct row ordinals;

    if (known.count < address.count) {
        if (!files_inline(db, address.table, first + (int64_t)known.count,
                          first + (int64_t)address.count, &ordinals, err))
            return false;
        while (row_next(&ordinals))
            file_set_add(&known.set, (size_t)(row_bigint(&ordinals) - first));
        known.count = address.count;

        struct arena *home = arena_new();
        cache_put(segments, BYTES_OF(key), arena_copy(home, &known, sizeof(known)), home,
                  db->arena);
    }
    *files = known.set;
    return true;
}

/* They stay dead until an edit brings rows back. */
struct dead_files {
    int64_t edit;
    struct file_set set;
    bool are_all;
    int64_t next_segment; /* those before it, and after this one, are all dead too */
};

static const struct dead_files *cached_dead(struct cache *segments, struct arena *arena,
                                            int32_t table, int64_t number)
{
    const int64_t key[] = {table, DEAD_FILES, number};

    return cache_get(segments, BYTES_OF(key), arena);
}

static bool holds_at(const struct dead_files *dead, const struct snapshot *at)
{
    return dead && dead->edit >= at->last_revival && dead->edit <= at->edits;
}

static bool load_dead(struct db *db, struct segment_address address, const struct snapshot *at,
                      struct dead_files *dead, struct error *err)
{
    int64_t first = address.number * SEGMENT_FILES, next = first + SEGMENT_FILES;
    struct file_set live = {0};
    struct row ordinals;

    if (!files_live(db, address.table, at->edits, first, first + (int64_t)address.count, &ordinals,
                    err) ||
        (next < at->next_ordinal &&
         !files_next_live(db, address.table, at->edits, &next, at->next_ordinal, err)))
        return false;
    while (row_next(&ordinals))
        file_set_add(&live, (size_t)(row_bigint(&ordinals) - first));
    *dead = (struct dead_files){at->edits, file_set_of(0, address.count),
                                address.count == SEGMENT_FILES && row_count(&ordinals) == 0,
                                next / SEGMENT_FILES};
    file_set_subtract(&dead->set, &live);
    return true;
}

bool index_drop_dead(struct cache *segments, struct db *db, struct segment_address address,
                     const struct snapshot *at, struct file_set *files, int64_t *next_segment,
                     struct error *err)
{
    const struct dead_files *known =
                                cached_dead(segments, db->arena, address.table, address.number),
                            *later;
    bool is_new = !holds_at(known, at);
    struct dead_files dead;

    if (known && known->edit > at->edits)
        return true;
    if (!is_new)
        dead = *known;
    else if (!load_dead(db, address, at, &dead, err))
        return false;

    /* Segments that have died since are taken into the jump. */
    while (
        holds_at(later = cached_dead(segments, db->arena, address.table, dead.next_segment), at) &&
        later->are_all) {
        dead.edit = MAX(dead.edit, later->edit);
        dead.next_segment = later->next_segment;
        is_new = true;
    }
    if (is_new) {
        const int64_t key[] = {address.table, DEAD_FILES, address.number};
        struct arena *home = arena_new();

        cache_put(segments, BYTES_OF(key), arena_copy(home, &dead, sizeof(dead)), home, db->arena);
    }
    file_set_subtract(files, &dead.set);
    *next_segment = dead.next_segment;
    return true;
}

void index_forget_dead(struct cache *segments, int32_t table, int64_t number)
{
    const int64_t key[] = {table, DEAD_FILES, number};

    cache_forget(segments, BYTES_OF(key));
}
