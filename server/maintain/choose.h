/*
 * Decides which files to rewrite together. Pure.
 *
 * Size. A file under half the target is small. One is merged only with smaller ones that together
 * have as many rows, so each rewrite of a row doubles the file that it is in.
 *
 * Tenants. Where policies divide a table by its lead column, a value with an eighth of a file's
 * rows or more is given files of its own. Those values, and the gaps between them, are lanes:
 * files merge only within a lane, and one that straddles lanes is cut up.
 *
 * Order. Four full files that share a value of the lead column and a level are sorted together
 * into the next level, so a row climbs a level each time that the data around it quadruples.
 */
#ifndef TARN_MAINTAIN_CHOOSE_H
#define TARN_MAINTAIN_CHOOSE_H

#include "stats/stats.h"

/* Positions are kept for each row that is moved, so files have a size in rows too. */
#define FULL_FILE_ROWS (INT64_C(4) << 20)

enum { OWNED_SHARE = 8 };

struct layout {
    int64_t file_size;
    const struct column **sort_by; /* the first is the lead column */
    size_t sort_count;
    bool has_tenants;
};

/* A file with live rows. */
struct surveyed_file {
    int64_t ordinal, size, rows, live;
    bool is_inline, is_unreadable;
    bool awaits_measuring; /* the layout sorts rows, and it is not yet known where its lie */
    bool is_forced;        /* an admin has asked for all that can be done to it */
    bool is_outdated;      /* not in the names and types of today's columns */
    /* Of a file that compaction wrote in this layout. */
    int32_t level;
    bool is_owned;
    struct column_stats lead;
};

struct rewrite {
    int64_t *ordinals; /* rising */
    size_t count;
    int32_t level;
    const struct range *tenants; /* those that it may hold or lie around */
    size_t tenant_count;
};

/* What files record of it: the id of the lead column, negative with tenants, or 0. */
int32_t layout_mark(const struct layout *layout);
/* Bytes, or what the rows would be if a full file had its most of them. */
int64_t layout_weight(const struct layout *layout, int64_t size, int64_t rows);
/* Whether it will need no look until its rows, or the layout, change. */
bool surveyed_file_is_settled(const struct layout *layout, const struct surveyed_file *file);
bool surveyed_file_is_small(const struct layout *layout, const struct surveyed_file *file);
/* No file is in two of the rewrites. */
size_t choose_rewrites(struct arena *arena, const struct layout *layout,
                       const struct surveyed_file *files, size_t count, struct rewrite **rewrites);

#endif
