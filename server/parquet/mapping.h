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
 * Updates a stored mapping with the forms that a new reading of the file's footer found and that it
 * lacks. Gives whether anything changed.
 */
bool mapping_review(struct field *stored, const struct field *read);

/* Gives a field that is just like the column, and bound to it. */
struct field field_of_column(struct arena *arena, const struct column *column,
                             enum field_form form);
/* Gives the mapping of an inline file that was written in this schema. */
const struct field *mapping_of_inline(struct arena *arena, const struct column *schema);
bool mapping_is_inline(const struct field *root);

/* How many of the root's fields have pages in the file. */
size_t mapping_stored_count(const struct field *root);
/* Gives the child of `parent` that is bound to this column, or NULL if the file lacks it. */
const struct field *mapping_child(const struct field *parent, const struct column *column);
/* The same for a column at any depth. */
const struct field *mapping_find(const struct field *root, const struct column *column);
/* Gives a required column under `within` that the file lacks, or NULL. */
const struct column *mapping_lacks(const struct field *parent, const struct column *within);
/* Whether the field's pages hold the column's raw values, so that it needs only names. */
bool mapping_has_pages_for(const struct field *field, const struct column *column);
bool mapping_is_exact(const struct field *field, const struct column *column);
/* A reader of a plain file takes NULL for the columns that it lacks. */
bool mapping_is_plain(const struct field *root, const struct column *schema);

#endif
