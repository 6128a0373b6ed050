/* The records of extracts, and of the pieces of spliced files (plan/piece.h), which are alike. */
#ifndef TARN_METADATA_EXTRACTS_H
#define TARN_METADATA_EXTRACTS_H

#include "base/crypto.h"
#include "db/db.h"
#include "metadata/lineage.h"
#include "store/store.h"

struct extract {
    struct digest key; /* of everything that decides its content */
    bool is_built;
    struct object_key object; /* none if there are no rows */
    int64_t size, rows;
    struct bytes stats;
    /* For each file that gave rows, in order: its ordinal as a varint, then the set of them. */
    struct bytes sources;
    int64_t used_at; /* roughly */
};

/* Fills in those that have been built, by their keys. */
MUST_USE bool meta_find_extracts(struct db *db, struct arena *arena, struct extract **extracts,
                                 size_t count, bool with_sources, struct error *err);
/* Those that another transaction holds are left. */
MUST_USE bool meta_note_extracts_used(struct db *db, const struct digest *keys, size_t count,
                                      struct error *err);
/* Sets the rows and sources of the extract that is or was this object. Else it is ERR_FILE_GONE. */
MUST_USE bool meta_trace_extract(struct db *db, struct arena *arena, struct object_key object,
                                 struct extract *extract, struct error *err);
/* The keys and sources of up to `limit` extracts, by key. `after` is empty for the first. */
MUST_USE bool meta_list_extracts(struct db *db, struct arena *arena, struct lineage lineage,
                                 struct bytes after, size_t limit, struct extract **extracts,
                                 size_t *count, struct error *err);

/* Waits for any other builder of an extract, and holds off the next until the transaction ends. */
MUST_USE bool meta_lock_extract(struct db *db, struct digest key, int64_t patience_ms,
                                struct error *err);
/* Holds off erasure and expiry until the transaction ends. */
MUST_USE bool meta_hold_history(struct db *db, struct lineage lineage, struct error *err);
MUST_USE bool meta_record_extract(struct db *db, struct lineage lineage,
                                  const struct extract *extract, struct error *err);

MUST_USE bool meta_remove_extracts(struct db *db, const struct digest *keys, size_t count,
                                   struct error *err);
/*
 * Removes up to `limit` that have not been used for `life` seconds, or are beyond `budget` bytes.
 */
MUST_USE bool meta_expire_extracts(struct db *db, int64_t life, int64_t budget, int32_t limit,
                                   bool *has_more, struct error *err);

/* An extract whose id for Delta Sharing is made of an object that it once had. */
struct pinned_extract {
    int64_t index; /* among the keys that were asked about */
    struct object_key object;
};

MUST_USE bool meta_find_pinned_extracts(struct db *db, struct arena *arena, int32_t relation,
                                        const struct digest *keys, size_t key_count,
                                        struct pinned_extract **pins, size_t *count,
                                        struct error *err);

#endif
