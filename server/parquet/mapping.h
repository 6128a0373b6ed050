/* A mapping is a file's tree of fields, each bound to the id of a table's column. Pure. */
#ifndef TARN_PARQUET_MAPPING_H
#define TARN_PARQUET_MAPPING_H

#include "expr/column.h"
#include "parquet/footer.h"

/*
 * Binds the footer's fields to the schema by name, whatever their case and order.
 * Sets `needs_scan` where only the rows can show that the file fits. A file without rows fits
 * whatever its types, and whichever columns it lacks.
 */
MUST_USE bool mapping_bind(struct arena *arena, struct footer *footer, const struct column *schema,
                           bool *needs_scan, struct error *err);
/* The schema of a table made from this file. Every column is nullable. */
MUST_USE bool mapping_infer_schema(struct arena *arena, const struct footer *footer,
                                   const struct column **schema, struct error *err);
/* Gives a stored mapping the forms that its file's footer shows and it lacks. False if none. */
bool mapping_review(struct field *stored, const struct field *read);

/* The mapping of inline rows that were written in this schema. */
const struct field *mapping_of_inline(struct arena *arena, const struct column *schema);
bool mapping_is_inline(const struct field *root);

/* How many of the root's fields have pages in the file. */
size_t mapping_stored_count(const struct field *root);
/* The child of a bound field that holds this column, or NULL if the file lacks it. */
const struct field *mapping_child(const struct field *parent, const struct column *column);
/* A column that must be there and that the file lacks, or NULL. */
const struct column *mapping_lacks(const struct field *parent, const struct column *within);
/* Whether a field is in just the names and types of its column. */
bool mapping_is_exact(const struct field *field, const struct column *column);
/* Whether any reader gets the schema's rows from the file, by name, with NULL for what it lacks. */
bool mapping_is_plain(const struct field *root, const struct column *schema);

/* Files with the same layout give the same text. Claims are left out. */
const char *mapping_to_json(struct arena *arena, const struct field *root);
MUST_USE bool mapping_from_json(struct arena *arena, const char *text, const struct field **root,
                                struct error *err);

#endif
