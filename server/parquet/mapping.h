/*
 * A *mapping* is a file's tree of fields, each bound to the id of one of the table's columns. It
 * lets a file be read in every later schema, whatever has been renamed, moved or widened. bind.h
 * makes a mapping, mapping_json.h stores it, and this module answers questions about it. Pure.
 *
 * Terms:
 *   A field is *exact* if it has just the name, type and shape of its column, in the usual form,
 *   and the column has no mask.
 *   A mapping is *plain* if any Parquet reader gets the schema's rows from its file, by name.
 *
 * Invariants:
 *   1. The root is a struct that is bound to nothing, and a field's parent is bound to its column's
 *      parent. No two fields are bound to the same column.
 *   2. A field whose `column` is 0, or names a column that was dropped, is not part of the table.
 *   3. Only the root's last field can have FORM_RANGE.
 *   4. Either every field has FORM_INLINE, or none has.
 */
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
/*
 * Updates a stored mapping with the forms that a new reading of the file's footer found and that it
 * lacks. Gives whether anything changed.
 */
bool mapping_review(struct field *stored, const struct field *read);

/* Gives the mapping of an inline file that was written in this schema. */
const struct field *mapping_of_inline(struct arena *arena, const struct column *schema);
bool mapping_is_inline(const struct field *root);

/* How many of the root's fields have pages in the file. */
size_t mapping_stored_count(const struct field *root);
/* Gives the child of `parent` that is bound to this column, or NULL if the file lacks it. */
const struct field *mapping_child(const struct field *parent, const struct column *column);
/* Gives a required column under `within` that the file lacks, or NULL. */
const struct column *mapping_lacks(const struct field *parent, const struct column *within);
bool mapping_is_exact(const struct field *field, const struct column *column);
/* A reader of a plain file takes NULL for the columns that it lacks. */
bool mapping_is_plain(const struct field *root, const struct column *schema);

/* Files with the same layout give the same text. Claims are left out. */
const char *mapping_to_json(struct arena *arena, const struct field *root);
MUST_USE bool mapping_from_json(struct arena *arena, const char *text, const struct field **root,
                                struct error *err);

#endif
