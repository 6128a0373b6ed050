/*
 * Joins the parts of a commit's uploads and reads their footers, many at once, so that a commit of
 * many files does not wait out a round trip to the store for each. Say which uploads are coming,
 * then take them in that order. It holds a bounded number and size of footers, and no call to the
 * store is under way once a function has returned. For one thread at a time.
 */
#ifndef TARN_INGEST_READ_AHEAD_H
#define TARN_INGEST_READ_AHEAD_H

#include "objects/upload.h"

struct read_ahead;

struct read_ahead *read_ahead_new(struct arena *arena, const struct store *store);
/* The id of the upload's parts must last as long as the arena. A repeat is ignored. */
void read_ahead_expect(struct read_ahead *ahead, const struct upload *upload);
/* As object_read_tail. An upload that is not expected is read by itself. */
MUST_USE bool read_ahead_take(struct read_ahead *ahead, const struct upload *upload,
                              struct arena *arena, struct bytes *tail, int64_t *size,
                              struct error *err);

#endif
