#include "stats/index.h"

#include "metadata/files.h"
#include "metadata/live_rows.h"

/* In a key, in place of the id of a column. */
enum { INLINE_FILES = 0, DEAD_FILES = -1 };

struct inline_files {
    size_t count; /* of the files that have been looked at */
    struct file_bitmap set;
};

bool index_inline(struct cache *segments, struct db *db, struct arena *scratch,
                  struct segment_address address, struct file_bitmap *files, struct error *err)
{
    const int64_t key[] = {address.lineage.file_set_id, INLINE_FILES, address.number};
    const struct inline_files *cached = cache_get(segments, BYTES_OF(key), scratch);
    struct inline_files known = cached ? *cached : (struct inline_files){0};
    int64_t first = address.number * SEGMENT_FILES;
    struct ordinals ordinals;

    if (known.count < address.count) {
        if (!meta_list_inline_files(db, scratch, address.lineage, first + (int64_t)known.count,
                                    first + (int64_t)address.count, &ordinals, err))
            return false;
        for (size_t i = 0; i < ordinals.count; i++)
            file_bitmap_add(&known.set, (size_t)(ordinals.items[i] - first));
        known.count = address.count;

        struct arena *home = arena_new();
        cache_put(segments, BYTES_OF(key), arena_copy(home, &known, sizeof(known)), home, scratch);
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
                                            struct lineage lineage, int64_t number)
{
    const int64_t key[] = {lineage.id, DEAD_FILES, number};

    return cache_get(segments, BYTES_OF(key), arena);
}

static bool holds_at(const struct dead_files *dead, const struct snapshot *at)
{
    return dead && dead->edit >= at->last_revival && dead->edit <= at->edits;
}

static bool load_dead(struct db *db, struct arena *scratch, struct segment_address address,
                      const struct snapshot *at, struct dead_files *dead, struct error *err)
{
    int64_t first = address.number * SEGMENT_FILES, next = first + SEGMENT_FILES;
    struct file_bitmap live = {0};
    struct ordinals ordinals;

    if (!meta_list_live_files(db, scratch, address.lineage, at->edits, first,
                              first + (int64_t)address.count, &ordinals, err) ||
        (next < at->next_ordinal &&
         !meta_next_live_file(db, address.lineage, at->edits, &next, at->next_ordinal, err)))
        return false;
    for (size_t i = 0; i < ordinals.count; i++)
        file_bitmap_add(&live, (size_t)(ordinals.items[i] - first));
    *dead = (struct dead_files){at->edits, file_bitmap_of(0, address.count),
                                address.count == SEGMENT_FILES && ordinals.count == 0,
                                next / SEGMENT_FILES};
    file_bitmap_subtract(&dead->set, &live);
    return true;
}

bool index_drop_dead(struct cache *segments, struct db *db, struct arena *scratch,
                     struct segment_address address, const struct snapshot *at,
                     struct file_bitmap *files, int64_t *next_segment, struct error *err)
{
    const struct dead_files *known =
                                cached_dead(segments, scratch, address.lineage, address.number),
                            *later;
    bool is_new = !holds_at(known, at);
    struct dead_files dead;

    if (known && known->edit > at->edits)
        return true;
    if (!is_new)
        dead = *known;
    else if (!load_dead(db, scratch, address, at, &dead, err))
        return false;

    /* Segments that have died since are taken into the jump. */
    while (
        holds_at(later = cached_dead(segments, scratch, address.lineage, dead.next_segment), at) &&
        later->are_all) {
        dead.edit = MAX(dead.edit, later->edit);
        dead.next_segment = later->next_segment;
        is_new = true;
    }
    if (is_new) {
        const int64_t key[] = {address.lineage.id, DEAD_FILES, address.number};
        struct arena *home = arena_new();

        cache_put(segments, BYTES_OF(key), arena_copy(home, &dead, sizeof(dead)), home, scratch);
    }
    file_bitmap_subtract(files, &dead.set);
    *next_segment = dead.next_segment;
    return true;
}

void index_forget_dead(struct cache *segments, struct lineage lineage, int64_t number)
{
    const int64_t key[] = {lineage.id, DEAD_FILES, number};

    cache_forget(segments, BYTES_OF(key));
}
