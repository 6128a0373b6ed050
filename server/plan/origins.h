/*
 * Traces the rows of a donor, or of a spliced file, to their positions in the table's file. That is
 * how deletes reach a reader, and how a reader deletes by position.
 *
 * A piece whose rows are in another order than the file's lists their positions in its preamble, as
 * 32-bit numbers. No splice serves those bytes, since they tell how many rows are hidden.
 */
#ifndef TARN_PLAN_ORIGINS_H
#define TARN_PLAN_ORIGINS_H

#include "base/row_set.h"
#include "plan/splice.h"

/* Zeroed, it stands for the file itself. */
struct origins {
    const uint32_t *listed; /* the position of each row, or NULL if they are `ascending` */
    struct row_set ascending;
};

/* They live as long as `holder`. ERR_FILE_GONE if the donor is no longer kept. */
MUST_USE bool origins_load(const struct backend *backend, struct db *db, struct arena *holder,
                           const struct splice_donor *donor, struct origins *origins,
                           struct error *err);

/* The positions of some of the donor's rows. */
struct row_set origins_trace(struct arena *arena, const struct origins *origins,
                             struct row_set rows);
/* The same in the order of the rows, for origins that are listed. */
uint32_t *origins_list(struct arena *arena, const struct origins *origins, struct row_set rows);

/* Gives those of the donor's rows `among` that have one of the positions. It keeps no origins. */
MUST_USE bool donor_find(const struct backend *backend, struct db *db, struct arena *arena,
                         const struct splice_donor *donor, struct row_set among,
                         struct row_set positions, struct row_set *rows, struct error *err);

int64_t splice_rows(const struct splice *splice);
/* Tracing and finding, for the rows of a spliced file. */
MUST_USE bool splice_trace(const struct backend *backend, struct db *db, struct arena *arena,
                           const struct splice *splice, struct row_set rows,
                           struct row_set *positions, struct error *err);
MUST_USE bool splice_find(const struct backend *backend, struct db *db, struct arena *arena,
                          const struct splice *splice, struct row_set positions,
                          struct row_set *rows, struct error *err);

/* All of a spliced file's rows, in their order, in the stored form of an extract's sources. */
MUST_USE bool splice_sources(const struct backend *backend, struct db *db, struct arena *arena,
                             const struct splice *splice, struct bytes *sources, struct error *err);

#endif
