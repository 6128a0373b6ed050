/* One table within a transaction: what it was when first read, and what operations have made it. */
#ifndef TARN_TRANSACTION_WORKING_H
#define TARN_TRANSACTION_WORKING_H

#include "access/scope.h"
#include "catalog/history.h"
#include "metadata/live_rows.h"

/* A file whose live rows have changed. */
struct touched_file {
    int64_t ordinal;
    struct row_set before, after;
};

struct tag_change {
    struct name name;
    bool removes, replaces;
    int64_t version; /* 0 for the commit's own */
};

struct working_table {
    struct table_name name;
    const struct table *opened;
    struct table table; /* with the schema and options that later operations see */
    /* The transaction's own files are numbered on from the base's, until they are committed. */
    struct snapshot base;

    bool is_edit;      /* rows were read in order to delete some, so no other edit may come first */
    bool is_exclusive; /* it is changed other than by appends, which a lease can hold up */
    bool is_undropped, has_restored;
    bool stays_dropped; /* an erase has reached it; its name is another table's, or none's */
    struct alteration *alteration; /* NULL until an operation changes the schema */
    struct buf operations;         /* their names, for the history; empty if it is only required */
    struct tag_change *tags;
    size_t tag_count;
    json_t *erasures; /* their filters, or NULL */
    struct ordinals removed_files;

    struct arena *arena;
    struct touched_file **touches;
    size_t touch_count;
    void *by_ordinal; /* a tsearch tree of them */
};

MUST_USE bool working_new(struct caller *caller, const struct table_name *name,
                          const struct table *table, struct working_table **working,
                          struct error *err);
/* NULL for a file that no operation has touched. */
struct touched_file *working_touch(const struct working_table *working, int64_t ordinal);
/* Sets a file's live rows. Unless it has been touched, `slice` has those that it had. */
void working_set(struct working_table *working, const struct file_slice *slice,
                 struct row_set after);
/* Lays the touches over slices that were read at the base. Gives the count that still have rows. */
size_t working_overlay(const struct working_table *working, struct file_slice *slices,
                       size_t count);
/* The live rows of those of some committed files that have any, in the array's order. */
MUST_USE bool working_find(const struct working_table *working, struct db *db, struct arena *arena,
                           struct ordinals ordinals, struct file_slice **slices, size_t *count,
                           struct error *err);
/* The committed files that had no live row at the base and now have some, with those rows. */
MUST_USE bool working_revived(const struct working_table *working, struct db *db,
                              struct arena *arena, struct file_slice **slices, size_t *count,
                              struct error *err);
/* Deletes every row of the committed files from one ordinal up to another, and counts them. */
MUST_USE bool working_clear(struct working_table *working, struct db *db, int64_t first,
                            int64_t end, int64_t *deleted, struct error *err);
void working_forget_touches(struct working_table *working);

#endif
