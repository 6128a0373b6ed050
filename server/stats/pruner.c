#include "stats/pruner.h"

#include <string.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "metadata/files.h"
#include "metadata/zone_maps.h"

/* How long a segment group is taken to be unsealed, or a file unmeasured, once it has been found
 * so. */
#define RECHECK_AFTER (10 * SECOND)

/* The last segment's zone map is rebuilt only once it lacks this many files. Those are kept. */
enum { MAX_UNSEEN = 32 };

/* Each term may pass over a whole zone map. A longer OR is left to the files' own statistics. */
enum { MAX_TERMS_APART = 64 };

struct lookup {
    struct cache *cache;
    struct db *db;
    struct segment_address address;
    size_t segments;      /* 1, or those of the segment group that begins at the address */
    struct bytes *packed; /* read at the first miss, for all the columns that miss */
    size_t packed_count;
    bool has_missed; /* a column has no stored zone map */
    struct arena *scratch;
    struct error *err;
};

struct cached_zone_map {
    const struct zone_map *zone_map; /* NULL for a segment group that is not stored */
    int64_t until;                   /* monotonic: when to look for a better one, or 0 for never */
};

static bool is_fresh(const struct cached_zone_map *known)
{
    return known && (!known->until || clock_monotonic() < known->until);
}

static bool is_current(const struct zone_map *zone_map, size_t count)
{
    return zone_map->count + (count < SEGMENT_FILES ? MAX_UNSEEN : 0) >= count;
}

static void remember(struct lookup *lookup, struct bytes key, const struct zone_map *zone_map,
                     bool is_provisional, struct arena *home)
{
    const struct cached_zone_map found = {zone_map,
                                          is_provisional ? clock_monotonic() + RECHECK_AFTER : 0};

    cache_put(lookup->cache, key, arena_copy(home, &found, sizeof(found)), home, lookup->scratch);
}

static bool some_await_measuring(const struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->packed_count; i++)
        if (lookup->packed[i].data && lookup->packed[i].size == 0)
            return true;
    return false;
}

static bool find_built(struct lookup *lookup, const struct column *column,
                       const struct zone_map **zone_map)
{
    const struct segment_address *address = &lookup->address;
    const int64_t key[] = {address->lineage.file_set_id, column->id, address->number};
    const struct cached_zone_map *known = cache_get(lookup->cache, BYTES_OF(key), lookup->scratch);

    if (is_fresh(known) && is_current(known->zone_map, address->count)) {
        *zone_map = known->zone_map;
        counter_add(COUNTER_SEGMENT_HITS, 1);
        return true;
    }
    if (!lookup->packed && !meta_read_stats(lookup->db, lookup->scratch, address->lineage,
                                            address->number * SEGMENT_FILES, SEGMENT_FILES,
                                            &lookup->packed, &lookup->packed_count, lookup->err))
        return false;

    struct arena *home = arena_new();
    *zone_map =
        zone_map_build(home, column, lookup->packed, MAX(lookup->packed_count, address->count));
    remember(lookup, BYTES_OF(key), *zone_map, some_await_measuring(lookup), home);
    counter_add(COUNTER_SEGMENT_LOADS, 1);
    return true;
}

/* A damaged one counts as none. */
static bool find_stored(struct lookup *lookup, const struct column *column,
                        const struct zone_map **zone_map)
{
    int64_t group = lookup->address.number / GROUP_SEGMENTS;
    const int64_t key[] = {lookup->address.lineage.file_set_id, column->id, -1 - group};
    const struct cached_zone_map *known = cache_get(lookup->cache, BYTES_OF(key), lookup->scratch);
    struct bytes stored;
    bool found;

    if (is_fresh(known)) {
        *zone_map = known->zone_map;
        counter_add(COUNTER_SEGMENT_HITS, *zone_map != NULL);
        return true;
    }
    if (!meta_read_zone_map(lookup->db, lookup->scratch, lookup->address.lineage, group, column->id,
                            &stored, &found, lookup->err))
        return false;

    struct arena *home = arena_new();
    *zone_map = found ? zone_map_read(home, stored) : NULL;
    remember(lookup, BYTES_OF(key), *zone_map, *zone_map == NULL, home);
    counter_add(COUNTER_SEGMENT_LOADS, *zone_map != NULL);
    return true;
}

static bool prune_by_column(struct lookup *lookup, const struct predicate *test,
                            struct file_bitmap *files)
{
    struct file_bitmap matches[GROUP_SEGMENTS];
    const struct zone_map *zone_map;

    if (!(lookup->segments > 1 ? find_stored : find_built)(lookup, test->column, &zone_map))
        return false;
    lookup->has_missed |= !zone_map;
    if (!zone_map)
        return true;
    memset(matches, 0, lookup->segments * sizeof(*matches));
    matches[0] = file_bitmap_of(zone_map->count, SEGMENT_FILES);
    zone_map_match(zone_map, test, matches);
    for (size_t i = 0; i < lookup->segments; i++)
        file_bitmap_intersect(&files[i], &matches[i]);
    return true;
}

static bool prune(struct lookup *lookup, const struct predicate *predicate,
                  struct file_bitmap *files);

static bool prune_by_any(struct lookup *lookup, const struct predicate *any,
                         struct file_bitmap *files)
{
    struct file_bitmap given[GROUP_SEGMENTS], some[GROUP_SEGMENTS];
    size_t size = lookup->segments * sizeof(*files);

    if (any->count > MAX_TERMS_APART) {
        struct predicate outline = predicate_outline(lookup->scratch, any);

        if (!predicate_is_true(&outline))
            return prune(lookup, &outline, files);
    }
    memcpy(given, files, size);
    memset(files, 0, size);
    for (size_t i = 0; i < any->count; i++) {
        if (!prune(lookup, &any->terms[i], memcpy(some, given, size)))
            return false;
        for (size_t j = 0; j < lookup->segments; j++)
            file_bitmap_unite(&files[j], &some[j]);
    }
    return true;
}

static bool prune(struct lookup *lookup, const struct predicate *predicate,
                  struct file_bitmap *files)
{
    size_t empty = 0;

    while (empty < lookup->segments && file_bitmap_is_empty(&files[empty]))
        empty++;
    if (empty == lookup->segments || predicate->kind == PREDICATE_COMPARE)
        return true;
    if (predicate->kind == PREDICATE_WITHIN)
        return prune_by_column(lookup, predicate, files);
    if (predicate->kind == PREDICATE_ANY)
        return prune_by_any(lookup, predicate, files);
    for (size_t i = 0; i < predicate->count; i++)
        if (!prune(lookup, &predicate->terms[i], files))
            return false;
    return true;
}

/* A cold plan passes through every zone map, and must hold on to none of them. */
static bool prune_apart(struct lookup *lookup, const struct predicate *predicate,
                        struct file_bitmap *files)
{
    lookup->scratch = arena_new();

    bool ok = prune(lookup, predicate, files);
    arena_free(lookup->scratch);
    return ok;
}

static bool enter_group(struct pruner *pruner, struct db *db, struct lineage lineage, int64_t group,
                        struct error *err)
{
    struct lookup lookup = {
        pruner->cache, db, {lineage, group * GROUP_SEGMENTS}, GROUP_SEGMENTS, .err = err};

    if (!pruner->kept)
        pruner->kept = ARENA_ARRAY(pruner->arena, struct file_bitmap, GROUP_SEGMENTS);
    memset(pruner->kept, 0xff, GROUP_SEGMENTS * sizeof(*pruner->kept));

    bool ok = prune_apart(&lookup, pruner->predicate, pruner->kept);
    pruner->group = ok ? group : -1;
    pruner->is_final = !lookup.has_missed;
    return ok;
}

static bool knows(const struct pruner *pruner, int64_t segment)
{
    return pruner->kept && pruner->group == segment / GROUP_SEGMENTS;
}

bool pruner_apply(struct pruner *pruner, struct db *db, struct segment_address address,
                  struct file_bitmap *files, struct error *err)
{
    int64_t group = address.number / GROUP_SEGMENTS;

    if (file_bitmap_is_empty(files))
        return true;
    if ((group + 1) * GROUP_FILES <= pruner->file_count) {
        if (!knows(pruner, address.number) && !enter_group(pruner, db, address.lineage, group, err))
            return false;
        file_bitmap_intersect(files, &pruner->kept[address.number % GROUP_SEGMENTS]);
        if (pruner->is_final)
            return true;
    }
    return prune_apart(&(struct lookup){pruner->cache, db, address, 1, .err = err},
                       pruner->predicate, files);
}

int64_t pruner_skip(const struct pruner *pruner, int64_t segment)
{
    while (knows(pruner, segment) && file_bitmap_is_empty(&pruner->kept[segment % GROUP_SEGMENTS]))
        segment++;
    return segment;
}
