/*
 * Describes the members of a struct as columns, so that statements can read and write it by name.
 *
 *     const struct db_column tag_columns[] = {
 *         COLUMN(struct tag, name, TEXT),
 *         OPTIONAL_COLUMN(struct tag, created_at, TIME),
 *         END_OF_COLUMNS,
 *     };
 *
 * A column has its member's name, and a member of the wrong C type does not compile. Only an
 * optional column can be NULL, which is then a member of zeros: false, 0, a NULL pointer, or bytes
 * whose `data` is NULL. A NULL in any other column fails the statement that reads it.
 */
#ifndef TARN_DB_RECORD_H
#define TARN_DB_RECORD_H

#include "base/json.h"

enum sql_type {
    SQL_BOOLEAN,
    SQL_INTEGER,
    SQL_BITS, /* an integer whose bits are flags */
    SQL_BIGINT,
    SQL_TIME, /* timestamptz, as microseconds since 1970 */
    SQL_TEXT,
    SQL_BYTES,
    SQL_KEY,  /* bytea of a fixed size, as any struct without padding */
    SQL_JSON, /* json or text, parsed */
    SQL_RECORD
};

#define SQL_BOOLEAN_IN_C bool
#define SQL_INTEGER_IN_C int32_t
#define SQL_BITS_IN_C unsigned
#define SQL_BIGINT_IN_C int64_t
#define SQL_TIME_IN_C int64_t
#define SQL_TEXT_IN_C const char *
#define SQL_BYTES_IN_C struct bytes
#define SQL_KEY_IN_C default
#define SQL_JSON_IN_C json_t *

/* The size of an object, if it is of the C type for `sql_type`. */
#define SQL_SIZE_OF(sql_type, object)                                                              \
    _Generic((object), SQL_##sql_type##_IN_C : sizeof(__typeof__(object)))

struct db_column {
    const char *name;
    enum sql_type type;
    size_t offset, size;
    size_t record_size; /* of the struct that it is in; 0 ends a list */
    bool is_optional;
    const struct db_column *included;
};

#define DESCRIBE_MEMBER(record, member, sql_type)                                                  \
    SQL_##sql_type, offsetof(record, member), SQL_SIZE_OF(sql_type, ((record *)0)->member),        \
        sizeof(record)

/* clang-format off */
#define COLUMN(record, member, sql_type) COLUMN_AS(#member, record, member, sql_type)
#define COLUMN_AS(name, record, member, sql_type) {name, DESCRIBE_MEMBER(record, member, sql_type)}
#define OPTIONAL_COLUMN(record, member, sql_type)                                                  \
    OPTIONAL_COLUMN_AS(#member, record, member, sql_type)
#define OPTIONAL_COLUMN_AS(name, record, member, sql_type)                                         \
    {name, DESCRIBE_MEMBER(record, member, sql_type), .is_optional = true}
/* All the columns of a member that is itself a struct. */
#define COLUMNS_OF(record, member, columns)                                                        \
    {#member, SQL_RECORD, offsetof(record, member), sizeof(((record *)0)->member), sizeof(record), \
     .included = (columns)}
/* All the columns of another list for the same struct. */
#define COLUMNS_FROM(record, columns)                                                              \
    {#columns, SQL_RECORD, 0, sizeof(record), sizeof(record), .included = (columns)}
#define END_OF_COLUMNS {0}
/* clang-format on */

/* Looks through included lists too. The offset that it gives is from the outermost struct. */
MUST_USE bool record_find_column(const struct db_column *columns, const char *name,
                                 struct db_column *found);
size_t record_column_count(const struct db_column *columns);
/* Counts through included lists too, from 0. */
const char *record_column_name(const struct db_column *columns, size_t index);

#endif
