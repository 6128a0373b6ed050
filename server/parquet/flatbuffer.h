/* Reads FlatBuffers from untrusted bytes. Whatever lies outside them reads as absent. Pure. */
#ifndef TARN_PARQUET_FLATBUFFER_H
#define TARN_PARQUET_FLATBUFFER_H

#include "base/bytes.h"

/* A table or a vector. One that is absent has no fields and no elements. */
struct flat {
    struct bytes buffer;
    size_t offset;
};

struct flat flat_root(struct bytes buffer);

/* A table's fields, by their ids, which count from 0. A union takes two ids. */
struct flat flat_member(struct flat table, size_t id);
struct bytes flat_string(struct flat table, size_t id);
/* An unsigned integer of 1, 2 or 4 bytes. */
uint32_t flat_integer(struct flat table, size_t id, size_t size, uint32_t otherwise);

/* For a vector of tables. The count is not checked, so the caller must bound its loop. */
size_t flat_count(struct flat vector);
struct flat flat_element(struct flat vector, size_t index);

#endif
