/*
 * Writes column chunks, one after the other, as v1 pages. A chunk gets a dictionary if
 * that makes its first page smaller, and goes on as PLAIN once the dictionary is full. Private to
 * this folder.
 */
#ifndef TARN_PARQUET_CHUNK_WRITER_H
#define TARN_PARQUET_CHUNK_WRITER_H

#include "parquet/codec.h"
#include "parquet/leaf_reader.h"

struct chunk_writer;

/* It appends to `out`, whose owner may take bytes off the front at any time. */
struct chunk_writer *chunk_writer_new(struct arena *arena, enum codec codec, struct buf *out);

/* `offset` is where in its file the chunk will begin. */
void chunk_writer_begin(struct chunk_writer *writer, const struct leaf *leaf, int64_t rows,
                        int64_t offset);
/* The entry must fit the leaf. */
void chunk_writer_add(struct chunk_writer *writer, const struct entry *entry);
/* Gives the chunk's record, whose bounds live in `arena`. */
struct chunk chunk_writer_end(struct chunk_writer *writer, struct arena *arena);

/* Appends a chunk of rows in which the leaf's top-level field is NULL. Its offset is that in `out`.
 */
struct chunk chunk_write_nulls(struct buf *out, const struct leaf *leaf, int64_t rows);

#endif
