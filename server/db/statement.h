/*
 * Statements, and their arguments. Only db/ and metadata/ define any.
 *
 *     QUERY(find_tag, struct tag, tag_columns,
 *           "SELECT name, created_at FROM tags WHERE lineage_id = $lineage AND key = $key");
 *
 *     DB_FIND(db, find_tag, ARGS(arg_integer("lineage", id), arg_text("key", key)), ...)
 *
 * A query must give exactly its record's columns, in any order, and each with a type that fits.
 * That is checked when it is prepared, and a test prepares them all. PostgreSQL infers the type of
 * each $name, so add a cast where it cannot. A $name without an argument of that type is an error.
 */
#ifndef TARN_DB_STATEMENT_H
#define TARN_DB_STATEMENT_H

#include "db/record.h"

struct statement {
    const char *name, *sql;
    const struct db_column *columns; /* NULL if its rows are ignored */
    size_t row_size;
    bool is_plain_read;
};

/* The linker gathers all statements into one array. */
#define DEFINE_STATEMENT(name, sql, ...)                                                           \
    static const struct statement name                                                             \
        __attribute__((section("tarn_statements"), used, aligned(8))) = {#name, sql, __VA_ARGS__}

/* One whose rows, if it has any, are ignored. */
#define STATEMENT(name, sql) DEFINE_STATEMENT(name, sql, NULL, 0)
/* One whose rows fill a struct. */
#define QUERY(name, record, columns, sql)                                                          \
    typedef record name##_row;                                                                     \
    DEFINE_STATEMENT(name, sql, columns, sizeof(record))
/* A query that writes nothing, takes no lock but those on its tables, and does not use now(). */
#define PLAIN_READ(name, record, columns, sql)                                                     \
    typedef record name##_row;                                                                     \
    DEFINE_STATEMENT(name, sql, columns, sizeof(record), .is_plain_read = true)
/* One whose rows have a single column, of any name, that is never NULL. */
#define VALUE_QUERY(name, sql_type, sql)                                                           \
    static const struct db_column name##_columns[] = {                                             \
        {NULL, SQL_##sql_type, 0, sizeof(SQL_##sql_type##_IN_C), sizeof(SQL_##sql_type##_IN_C)},   \
        END_OF_COLUMNS};                                                                           \
    QUERY(name, SQL_##sql_type##_IN_C, name##_columns, sql)

/* An argument borrows what it is given. */
struct db_arg {
    const char *name; /* NULL for ARG_FIELDS, and at the end of a list */
    enum sql_type type;
    bool is_null, is_array;
    union {
        bool boolean;
        int64_t integer;
        const char *text;
        struct bytes bytes;
        const json_t *json;
    } scalar;

    /* Of a record or an array. */
    const struct db_column *columns;
    const void *items;
    size_t item_size, count;
};

#define ARGS(...) ((const struct db_arg[]){__VA_ARGS__, {0}})
#define NO_ARGS ((const struct db_arg[]){{0}})

static inline struct db_arg arg_boolean(const char *name, bool value)
{
    return (struct db_arg){name, SQL_BOOLEAN, .scalar.boolean = value};
}

/* For an integer or a bigint. A value that does not fit is an error. */
static inline struct db_arg arg_integer(const char *name, int64_t value)
{
    return (struct db_arg){name, SQL_BIGINT, .scalar.integer = value};
}

static inline struct db_arg arg_time(const char *name, int64_t micros)
{
    return (struct db_arg){name, SQL_TIME, .scalar.integer = micros};
}

static inline struct db_arg arg_bytes(const char *name, struct bytes value)
{
    return (struct db_arg){name, SQL_BYTES, .scalar.bytes = value};
}

/* For these two, a NULL pointer is SQL's NULL. */
static inline struct db_arg arg_text(const char *name, const char *value)
{
    return (struct db_arg){name, SQL_TEXT, .scalar.text = value};
}

static inline struct db_arg arg_json(const char *name, const json_t *value)
{
    return (struct db_arg){name, SQL_JSON, .scalar.json = value};
}

/* The same argument, but NULL unless `is_present`. */
static inline struct db_arg arg_if(bool is_present, struct db_arg arg)
{
    arg.is_null |= !is_present;
    return arg;
}

#define ARG_ARRAY(name, sql_type, array, length)                                                   \
    ((struct db_arg){name, SQL_##sql_type, .is_array = true, .items = (array),                     \
                     .item_size = SQL_SIZE_OF(sql_type, *(array)), .count = (length)})
/*
 * A value of a composite type of sql/functions/. Each of its fields takes the column of its name.
 */
#define ARG_RECORD(name, its_columns, record)                                                      \
    ((struct db_arg){name, SQL_RECORD, .columns = (its_columns), .items = (record),                \
                     .item_size = sizeof(*(record))})
#define ARG_RECORDS(name, its_columns, array, length)                                              \
    ((struct db_arg){name, SQL_RECORD, .is_array = true, .columns = (its_columns),                 \
                     .items = (array), .item_size = sizeof(*(array)), .count = (length)})
/* Makes each column of a struct an argument. */
#define ARG_FIELDS(its_columns, record) ARG_RECORD(NULL, its_columns, record)

#endif
