/* Reads the bytes of a spliced file (parquet/splice.h) from its donors' objects. Thread-safe. */
#ifndef TARN_OBJECTS_SPLICED_H
#define TARN_OBJECTS_SPLICED_H

#include "parquet/splice.h"
#include "store/ranges.h"

struct spliced_object {
    struct spliced_file file;
    const struct object_key *donors;
};

/*
 * Gives runs for the next of the bytes from `*offset` to `end`, and moves `*offset` past them.
 * They live as long as `arena` and the object, and hold 256 KiB of memory at most.
 */
MUST_USE bool spliced_read(const struct store *store, struct arena *arena, const char *scratch,
                           const struct spliced_object *object, int64_t *offset, int64_t end,
                           struct byte_runs *runs, struct error *err);

/* Writes all of it to a new local file. */
MUST_USE bool spliced_save(const struct store *store, const char *scratch,
                           const struct spliced_object *object, const char *path,
                           struct error *err);

#endif
