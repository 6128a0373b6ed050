/*
 * Reads ranges of objects. A directory's objects are read where they lie. A bucket's ranges are
 * fetched to an unnamed file in a scratch directory: those that lie close together in one call, and
 * several calls at a time. So neither takes memory. An object that ends before a range does is
 * ERR_INVALID_PARQUET.
 */
#ifndef TARN_STORE_RANGES_H
#define TARN_STORE_RANGES_H

#include "base/files.h"
#include "store/store.h"

/* With no more ranges than this in a call, the bytes that are fetched between them stay few. */
enum { RANGES_AT_ONCE = 256 };

/* Sets a run in a file for each range. The files stay open as long as the arena. */
MUST_USE bool store_open_ranges(const struct store *store, struct arena *arena, const char *scratch,
                                const struct object_range *ranges, size_t count,
                                struct byte_run *runs, struct error *err);

#endif
