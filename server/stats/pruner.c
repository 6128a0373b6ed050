#include "stats/pruner.h"

#include <assert.h>
#include <string.h>

/* Each term may search a whole zone map, so an OR with more is first simplified to its outline. */
enum { MAX_TERMS_APART = 64 };

/* The pruning of one segment or segment group. Each `files` below has a bitmap for each segment. */
struct pruning {
    struct zone_map_lookup lookup;
    size_t segment_count; /* 1 or GROUP_SEGMENTS */
    bool lacks_zone_map;  /* a tested column had none stored */
};

static bool prune(struct pruning *pruning, const struct predicate *predicate,
                  struct file_bitmap *files, struct error *err);

static bool find_zone_map(struct pruning *pruning, const struct column *column,
                          const struct zone_map **zone_map, struct error *err)
{
    if (pruning->segment_count == 1)
        return zone_map_of_segment(&pruning->lookup, column, zone_map, err);
    return zone_map_of_group(&pruning->lookup, column, zone_map, err);
}

static bool prune_by_test(struct pruning *pruning, const struct predicate *test,
                          struct file_bitmap *files, struct error *err)
{
    struct file_bitmap matches[GROUP_SEGMENTS];
    const struct zone_map *zone_map;

    if (!find_zone_map(pruning, test->column, &zone_map, err))
        return false;
    if (!zone_map) {
        pruning->lacks_zone_map = true;
        return true;
    }
    memset(matches, 0, pruning->segment_count * sizeof(*matches));
    matches[0] = file_bitmap_of(zone_map->count, SEGMENT_FILES); /* files newer than the zone map */
    zone_map_match(zone_map, test, matches);
    for (size_t i = 0; i < pruning->segment_count; i++)
        file_bitmap_intersect(&files[i], &matches[i]);
    return true;
}

static bool prune_by_any(struct pruning *pruning, const struct predicate *any,
                         struct file_bitmap *files, struct error *err)
{
    struct file_bitmap given[GROUP_SEGMENTS], kept_by_term[GROUP_SEGMENTS];
    size_t size = pruning->segment_count * sizeof(*files);

    if (any->count > MAX_TERMS_APART) {
        struct predicate outline = predicate_outline(pruning->lookup.scratch, any);

        if (!predicate_is_true(&outline))
            return prune(pruning, &outline, files, err);
    }
    memcpy(given, files, size);
    memset(files, 0, size);
    for (size_t i = 0; i < any->count; i++) {
        memcpy(kept_by_term, given, size);
        if (!prune(pruning, &any->terms[i], kept_by_term, err))
            return false;
        for (size_t j = 0; j < pruning->segment_count; j++)
            file_bitmap_unite(&files[j], &kept_by_term[j]);
    }
    return true;
}

static bool has_files(const struct pruning *pruning, const struct file_bitmap *files)
{
    for (size_t i = 0; i < pruning->segment_count; i++)
        if (!file_bitmap_is_empty(&files[i]))
            return true;
    return false;
}

static bool prune(struct pruning *pruning, const struct predicate *predicate,
                  struct file_bitmap *files, struct error *err)
{
    if (!has_files(pruning, files) || predicate->kind == PREDICATE_COMPARE)
        return true;
    if (predicate->kind == PREDICATE_WITHIN)
        return prune_by_test(pruning, predicate, files, err);
    if (predicate->kind == PREDICATE_ANY)
        return prune_by_any(pruning, predicate, files, err);
    for (size_t i = 0; i < predicate->count; i++)
        if (!prune(pruning, &predicate->terms[i], files, err))
            return false;
    return true;
}

/* A cold plan goes through every zone map of its table, so it must let go of each when done. */
static bool prune_and_release(struct pruning *pruning, const struct predicate *predicate,
                              struct file_bitmap *files, struct error *err)
{
    assert(pruning->segment_count == 1 || pruning->segment_count == GROUP_SEGMENTS);
    pruning->lookup.scratch = arena_new();

    bool ok = prune(pruning, predicate, files, err);
    arena_free(pruning->lookup.scratch);
    return ok;
}

static bool prune_group(struct pruner *pruner, struct db *db, struct lineage lineage, int64_t group,
                        struct error *err)
{
    const struct segment_address first = {.lineage = lineage, .number = group * GROUP_SEGMENTS};
    struct pruning pruning = {.lookup = {.cache = pruner->cache, .db = db, .address = first},
                              .segment_count = GROUP_SEGMENTS};

    if (!pruner->kept)
        pruner->kept = ARENA_ARRAY(pruner->arena, struct file_bitmap, GROUP_SEGMENTS);
    memset(pruner->kept, 0xff, GROUP_SEGMENTS * sizeof(*pruner->kept));

    bool ok = prune_and_release(&pruning, pruner->predicate, pruner->kept, err);
    pruner->group = ok ? group : -1;
    pruner->is_final = !pruning.lacks_zone_map;
    return ok;
}

static bool prune_segment(const struct pruner *pruner, struct db *db,
                          struct segment_address address, struct file_bitmap *files,
                          struct error *err)
{
    struct pruning pruning = {.lookup = {.cache = pruner->cache, .db = db, .address = address},
                              .segment_count = 1};

    return prune_and_release(&pruning, pruner->predicate, files, err);
}

static bool has_pruned_group_of(const struct pruner *pruner, int64_t segment)
{
    return pruner->kept && pruner->group == segment / GROUP_SEGMENTS;
}

bool pruner_apply(struct pruner *pruner, struct db *db, struct segment_address address,
                  struct file_bitmap *files, struct error *err)
{
    int64_t group = address.number / GROUP_SEGMENTS;
    bool is_group_full = (group + 1) * GROUP_FILES <= pruner->file_count;

    if (file_bitmap_is_empty(files))
        return true;
    if (is_group_full) {
        if (!has_pruned_group_of(pruner, address.number) &&
            !prune_group(pruner, db, address.lineage, group, err))
            return false;
        file_bitmap_intersect(files, &pruner->kept[address.number % GROUP_SEGMENTS]);
        if (pruner->is_final)
            return true;
    }
    return prune_segment(pruner, db, address, files, err);
}

int64_t pruner_skip(const struct pruner *pruner, int64_t segment)
{
    while (has_pruned_group_of(pruner, segment) &&
           file_bitmap_is_empty(&pruner->kept[segment % GROUP_SEGMENTS]))
        segment++;
    return segment;
}
