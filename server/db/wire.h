/* Values in PostgreSQL's binary format. Pure. */
#ifndef TARN_DB_WIRE_H
#define TARN_DB_WIRE_H

#include <postgres_ext.h>

#include "db/statement.h"

/* The type of a parameter, or of a field of one. */
struct wire_type {
    const char *name; /* the parameter's or the field's */
    Oid oid;          /* of an array: that of its elements */
    bool is_array;
    struct wire_type *fields; /* of a composite type */
    size_t field_count;
};

/* Sets `oid` and `is_array`. False if it is none of the built-in types that this module knows. */
MUST_USE bool wire_builtin_type(Oid oid, struct wire_type *type);
/* Whether every value of a result's column can go into a member of this type. */
bool wire_can_read(Oid oid, enum sql_type type);

/* Finds a parameter's argument, and appends its value. It appends nothing for NULL. */
MUST_USE bool wire_write(struct buf *out, const struct wire_type *parameter,
                         const struct db_arg *args, bool *is_null, struct error *err);
/* Sets a record's member from a cell, whose `data` is NULL for NULL. It copies to `arena`. */
MUST_USE bool wire_read(struct arena *arena, struct bytes cell, const struct db_column *column,
                        uint8_t *record, struct error *err);

#endif
