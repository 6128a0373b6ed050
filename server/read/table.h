/* What a caller may know of a table and its maintenance. read/context.h has the common rules. */
#ifndef TARN_READ_TABLE_H
#define TARN_READ_TABLE_H

#include "access/open.h"
#include "metadata/maintenance.h"

/* What the caller may not know is 0. */
struct table_description {
    const struct schema *schema; /* as the caller's masks show it */

    bool has_versions; /* these take `select` */
    int64_t version, oldest_version;

    bool has_totals; /* these also take a caller that is not restricted */
    int64_t files, rows, bytes, inline_bytes;
};

/* Takes any privilege. */
MUST_USE bool read_table(struct caller *caller, const struct table *table,
                         struct table_description *description, struct error *err);

/* What the caller may not know is 0. */
struct maintenance_report {
    bool is_paused;

    bool has_details; /* these take `select`, and a caller that is not restricted */
    struct maintenance_status status;
    int64_t files, inline_bytes;
};

/* Takes `alter`. */
MUST_USE bool read_maintenance(struct caller *caller, const struct table *table,
                               struct maintenance_report *report, struct error *err);

#endif
