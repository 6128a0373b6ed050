#include "maintain/choose.h"

#include <stdlib.h>

enum {
    WORN_SHARE = 10, /* a file is rewritten once this part of its rows has been deleted */
    FAN_IN = 4,
    MAX_LEVEL = 8,
    MAX_TENANTS = 1000,
    /* For one rewrite. */
    MAX_FILES = 16384,
    MAX_OBJECTS = 500,
    MAX_FULL_FILES = 8,
};

/* Lane 2n is the gap before the nth tenant, and 2n + 1 is that tenant. */
enum { STRADDLES = -1 };

struct entry {
    const struct surveyed_file *file;
    int64_t weight, lane;
    struct range range;
    bool is_small, is_due, is_chosen;
};

struct chooser {
    struct arena *arena;
    const struct layout *layout;
    struct range_set tenants;
    struct rewrite *rewrites;
    size_t count;
};

int32_t layout_mark(const struct layout *layout)
{
    return layout->sort_count ? layout->sort_by[0]->id * (layout->has_tenants ? -1 : 1) : 0;
}

int64_t layout_weight(const struct layout *layout, int64_t size, int64_t rows)
{
    return MAX(size, rows * layout->file_size / FULL_FILE_ROWS);
}

static int64_t live_weight(const struct layout *layout, const struct surveyed_file *file)
{
    return layout_weight(layout, (int64_t)((int128)file->size * file->live / file->rows),
                         file->live);
}

bool surveyed_file_is_small(const struct layout *layout, const struct surveyed_file *file)
{
    return file->is_inline || live_weight(layout, file) < layout->file_size / 2;
}

/* A bound that may have been cut short cannot tell one value from the next. */
static bool has_one_value(const struct surveyed_file *file)
{
    const struct column_stats *lead = &file->lead;

    return (lead->flags & ~(unsigned)STATS_BYTES) == (STATS_VALUES | STATS_BOUNDED) &&
           value_compare(lead->min, lead->max) == 0 && lead->min.bytes.size < STATS_BOUND_BYTES;
}

static bool is_too_large(const struct layout *layout, const struct surveyed_file *file)
{
    return !file->is_inline &&
           layout_weight(layout, file->size, file->rows) > MAX_FULL_FILES * layout->file_size;
}

static bool is_worn(const struct surveyed_file *file)
{
    int64_t dead = file->rows - file->live;

    return dead * WORN_SHARE >= file->rows || (file->is_forced && (dead || file->is_outdated));
}

bool surveyed_file_is_settled(const struct layout *layout, const struct surveyed_file *file)
{
    if (is_too_large(layout, file))
        return true;
    return !surveyed_file_is_small(layout, file) && !is_worn(file) && !layout->has_tenants &&
           (layout->sort_count == 0 || has_one_value(file) || file->level >= MAX_LEVEL);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_starts(const void *a, const void *b)
{
    return value_compare(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static int compare_by_lane_and_rows(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;

    return left->lane != right->lane ? COMPARE(left->lane, right->lane)
                                     : COMPARE(left->file->live, right->file->live);
}

static int compare_by_ordinal(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;

    return COMPARE(left->file->ordinal, right->file->ordinal);
}

static int compare_by_level_and_start(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;

    return left->file->level != right->file->level ? COMPARE(left->file->level, right->file->level)
                                                   : compare_starts(&left->range, &right->range);
}

static void find_tenants(struct chooser *c, const struct entry *entries, size_t count)
{
    struct range_set *set = &c->tenants;
    size_t kept = 0;

    for (const struct entry *e = entries; e < entries + count; e++)
        if (has_one_value(e->file) && (e->file->is_owned || !e->is_small))
            *ARENA_PUSH(c->arena, set->ranges, set->count) = e->range;
    if (set->count > 1)
        qsort(set->ranges, set->count, sizeof(*set->ranges), compare_starts);
    for (size_t i = 0; i < set->count && kept < MAX_TENANTS; i++)
        if (kept == 0 || compare_starts(&set->ranges[kept - 1], &set->ranges[i]) != 0)
            set->ranges[kept++] = set->ranges[i];
    set->count = kept;
}

/* NULL and NaN sort after every value that a tenant can have. */
static int64_t lane_of(struct range_set tenants, const struct entry *e)
{
    unsigned flags = e->file->lead.flags;
    size_t next = flags & STATS_VALUES ? range_set_search(tenants, e->range.start) : tenants.count;

    if (next >= tenants.count)
        return 2 * (int64_t)next;
    if (flags & (STATS_NULLS | STATS_NANS))
        return STRADDLES;

    struct range tenant = tenants.ranges[next];
    if (value_compare(e->range.end, tenant.start) <= 0)
        return 2 * (int64_t)next;
    return value_compare(e->range.start, tenant.start) == 0 &&
                   value_compare(e->range.end, tenant.end) == 0
               ? 2 * (int64_t)next + 1
               : STRADDLES;
}

/* Whether it is worth rewriting even alone. */
static bool is_due(const struct layout *layout, const struct entry *e)
{
    const struct surveyed_file *file = e->file;

    if (file->is_inline || is_worn(file))
        return true;
    if (!layout->has_tenants || has_one_value(file))
        return false;
    if (e->lane == STRADDLES)
        return e->is_small || file->level < MAX_LEVEL;
    return file->level == 0 && e->weight >= layout->file_size / OWNED_SHARE;
}

static void add_rewrite(struct chooser *c, struct entry *entries, size_t count, bool climbs)
{
    struct rewrite *rewrite = ARENA_PUSH(c->arena, c->rewrites, c->count);
    int64_t lane = entries->lane;

    *rewrite = (struct rewrite){ARENA_ARRAY(c->arena, int64_t, count), count, .level = 1};
    qsort(entries, count, sizeof(*entries), compare_by_ordinal);
    for (size_t i = 0; i < count; i++) {
        rewrite->ordinals[i] = entries[i].file->ordinal;
        if (!entries[i].is_small)
            rewrite->level = MAX(rewrite->level, entries[i].file->level + climbs);
        lane = entries[i].lane == lane ? lane : STRADDLES;
    }
    if (lane == STRADDLES || lane % 2 == 1) {
        rewrite->tenants = c->tenants.ranges + (lane == STRADDLES ? 0 : lane / 2);
        rewrite->tenant_count = lane == STRADDLES ? c->tenants.count : 1;
    }
}

/* Files that were written at about the same time stay together, which keeps their bounds narrow. */
static void add_in_batches(struct chooser *c, struct entry *entries, size_t count)
{
    qsort(entries, count, sizeof(*entries), compare_by_ordinal);
    for (size_t start = 0, end; start < count; start = end) {
        int64_t weight = 0, objects = 0;

        for (end = start; end < count && end - start < MAX_FILES && objects < MAX_OBJECTS &&
                          weight < FAN_IN * c->layout->file_size;
             end++) {
            weight += entries[end].weight;
            objects += !entries[end].file->is_inline;
        }
        if (end - start > 1 || entries[start].is_due)
            add_rewrite(c, entries + start, end - start, entries->lane == STRADDLES);
    }
}

/* An owned file that has no lane would only be cut out again. */
static bool may_merge(const struct entry *e)
{
    return e->is_small && (!e->file->is_owned || (e->lane != STRADDLES && e->lane % 2 == 1));
}

/* The lane's files are in the order of their live rows. */
static void choose_in_lane(struct chooser *c, struct entry *entries, size_t count)
{
    struct entry *chosen = NULL;
    size_t chosen_count = 0, merged = 0;
    int64_t smaller = 0;

    for (size_t i = 0; i < count; i++) {
        if (!may_merge(&entries[i]))
            continue;
        if (entries[i].file->live <= smaller || (smaller && entries[i].file->is_forced))
            merged = i + 1;
        smaller += entries[i].file->live;
    }
    for (size_t i = 0; i < count; i++)
        if ((entries[i].is_chosen = entries[i].is_due || (i < merged && may_merge(&entries[i]))))
            *ARENA_PUSH(c->arena, chosen, chosen_count) = entries[i];
    if (chosen_count)
        add_in_batches(c, chosen, chosen_count);
}

static void choose_overlaps(struct chooser *c, struct entry *entries, size_t count)
{
    struct entry open[FAN_IN];
    size_t open_count = 0;

    qsort(entries, count, sizeof(*entries), compare_by_level_and_start);
    for (const struct entry *e = entries; e < entries + count; e++) {
        size_t kept = 0;

        if (e->is_chosen || e->is_small || has_one_value(e->file) ||
            !(e->file->lead.flags & STATS_VALUES) || e->file->level >= MAX_LEVEL ||
            e->weight > c->layout->file_size * MAX_FULL_FILES / FAN_IN)
            continue;
        for (size_t i = 0; i < open_count; i++)
            if (open[i].file->level == e->file->level &&
                value_compare(open[i].range.end, e->range.start) > 0)
                open[kept++] = open[i];
        open[kept] = *e;
        open_count = (kept + 1) % FAN_IN;
        if (open_count == 0)
            add_rewrite(c, open, FAN_IN, true);
    }
}

size_t choose_rewrites(struct arena *arena, const struct layout *layout,
                       const struct surveyed_file *files, size_t count, struct rewrite **rewrites)
{
    struct entry *entries = ARENA_ARRAY(arena, struct entry, count);
    struct chooser c = {arena, layout};
    size_t usable = 0;

    for (const struct surveyed_file *file = files; file < files + count; file++)
        if (!file->is_unreadable && !file->awaits_measuring && !is_too_large(layout, file))
            entries[usable++] = (struct entry){file, live_weight(layout, file),
                                               .range = stats_range(arena, file->lead),
                                               surveyed_file_is_small(layout, file)};
    if (layout->has_tenants)
        find_tenants(&c, entries, usable);
    for (struct entry *e = entries; e < entries + usable; e++) {
        e->lane = lane_of(c.tenants, e);
        e->is_due = is_due(layout, e);
    }
    qsort(entries, usable, sizeof(*entries), compare_by_lane_and_rows);
    for (size_t start = 0, end; start < usable; start = end) {
        for (end = start; end < usable && entries[end].lane == entries[start].lane;)
            end++;
        choose_in_lane(&c, entries + start, end - start);
    }
    if (layout->sort_count)
        choose_overlaps(&c, entries, usable);
    *rewrites = c.rewrites;
    return c.count;
}
