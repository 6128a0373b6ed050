/*
 * A *shape* is how a file's pages hold its columns: each leaf's physical type, and which fields may
 * be NULL, since that decides the levels. All row groups of a file must have one shape.
 *
 * It is kept as a footer that has only fields and leaves, and is put together from the fields of
 * other footers. It borrows nothing from them. Pure.
 */
#ifndef TARN_PARQUET_SHAPE_H
#define TARN_PARQUET_SHAPE_H

#include "expr/column.h"
#include "parquet/footer.h"

/* Begins a shape that will get this many top-level fields. */
struct footer *shape_new(struct arena *arena, size_t count);

/*
 * Adds a top-level field of another footer, with just the members that its column has, in the
 * column's order. Without a column it has all of its own.
 */
void shape_add(struct arena *arena, struct footer *shape, const struct footer *from,
               const struct field *field, const struct column *column);

/*
 * Does the same, but lets all that it holds be NULL, except a map's keys. DuckDB makes a field
 * required if it has no NULL. This way, whatever a worker wrote for a column gets the same shape.
 */
void shape_add_optional(struct arena *arena, struct footer *shape, const struct footer *from,
                        const struct field *field, const struct column *column);

/* The same for a column that no file has. */
void shape_add_absent(struct arena *arena, struct footer *shape, const struct column *column);

/* That shape for all of a schema, from a file that a worker wrote in it. */
struct footer *shape_all_optional(struct arena *arena, const struct footer *written,
                                  const struct column *schema);

#endif
