/* Statement parameters and result cells, in PostgreSQL's binary format. */
#ifndef TARN_DB_PARAM_H
#define TARN_DB_PARAM_H

#include <libpq-fe.h>

#include "base/json.h"

/* The types' OIDs. */
enum sql_type {
    SQL_BOOLEAN = 16,
    SQL_BYTEA = 17,
    SQL_BIGINT = 20,
    SQL_INTEGER = 23,
    SQL_TEXT = 25,
    SQL_TIMESTAMPTZ = 1184
};

struct param {
    Oid type;
    bool null;
    struct bytes bytes; /* borrowed */
    uint8_t number[8];  /* used instead where `bytes.data` is NULL */
};

#define PARAMS(...) ((const struct param[]){__VA_ARGS__, {0}})
#define NO_PARAMS ((const struct param[]){{0}})

struct param param_boolean(bool value);
struct param param_integer(int32_t value);
struct param param_bigint(int64_t value);
struct param param_time(int64_t micros);
struct param param_bytea(struct bytes value);
struct param param_text(const char *value);                       /* NULL gives SQL's NULL */
struct param param_json(struct arena *arena, const json_t *json); /* as text; likewise */
/* The same parameter, but NULL unless `present`. */
struct param param_if(bool present, struct param param);
struct bytes param_bytes(const struct param *param);

/* An array parameter under construction. */
struct param_array {
    enum sql_type element;
    struct buf buf;
    uint32_t count;
};

struct param_array param_array_new(struct arena *arena, enum sql_type element);
void param_array_add(struct param_array *array, struct param element);
struct param param_array(struct param_array *array);

/* Reads a result's cells from left to right. What it gives lives as long as the result. */
struct row {
    const PGresult *result;
    int index, column;
};

/* Moves to the next row; a new `struct row` is before the first. */
bool row_next(struct row *row);
size_t row_count(const struct row *row);
bool row_is_null(const struct row *row); /* of the next cell, which stays the next */
/* NULL gives false, 0, no bytes or a NULL pointer. */
bool row_boolean(struct row *row);
int32_t row_integer(struct row *row);
int64_t row_bigint(struct row *row);
int64_t row_time(struct row *row);
struct bytes row_bytea(struct row *row);
void row_fixed(struct row *row, void *into, size_t size);
const char *row_text(struct row *row);

#endif
