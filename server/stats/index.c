#include "stats/index.h"

#include "catalog/files.h"

/* In a key, in place of the id of a column. */
enum { INLINE_FILES = 0, DEAD_FILES = -1 };

struct inline_files {
    size_t count; /* of the files that have been looked at */
    struct file_bitmap set;
};

bool index_inline(struct cache *segments, struct db *db, struct segment_address address,
                  struct file_bitmap *files, struct error *err)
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
            file_bitmap_add(&known.set, (size_t)(row_bigint(&ordinals) - first));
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
    struct file_bitmap set;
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
    struct file_bitmap live = {0};
    struct row ordinals;

    if (!files_live(db, address.table, at->edits, first, first + (int64_t)address.count, &ordinals,
                    err) ||
        (next < at->next_ordinal &&
         !files_next_live(db, address.table, at->edits, &next, at->next_ordinal, err)))
        return false;
    while (row_next(&ordinals))
        file_bitmap_add(&live, (size_t)(row_bigint(&ordinals) - first));
    *dead = (struct dead_files){at->edits, file_bitmap_of(0, address.count),
                                address.count == SEGMENT_FILES && row_count(&ordinals) == 0,
                                next / SEGMENT_FILES};
    file_bitmap_subtract(&dead->set, &live);
    return true;
}

bool index_drop_dead(struct cache *segments, struct db *db, struct segment_address address,
                     const struct snapshot *at, struct file_bitmap *files, int64_t *next_segment,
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
    file_bitmap_subtract(files, &dead.set);
    *next_segment = dead.next_segment;
    return true;
}

void index_forget_dead(struct cache *segments, int32_t table, int64_t number)
{
    const int64_t key[] = {table, DEAD_FILES, number};

    cache_forget(segments, BYTES_OF(key));
}
