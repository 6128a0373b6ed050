/*
 * Reads Thrift's compact protocol. The first fault sets `failed`; from then on every call gives
 * zero or nothing, so loops end by themselves and the caller checks once.
 */
#ifndef TARN_PARQUET_THRIFT_H
#define TARN_PARQUET_THRIFT_H

#include "base/bytes.h"

enum wire_type {
    WIRE_STOP,
    WIRE_TRUE,
    WIRE_FALSE,
    WIRE_BYTE,
    WIRE_I16,
    WIRE_I32,
    WIRE_I64,
    WIRE_DOUBLE,
    WIRE_BINARY,
    WIRE_LIST,
    WIRE_SET,
    WIRE_MAP,
    WIRE_STRUCT,
    WIRE_UUID
};

enum { LONG_LIST = 15 }; /* in a list's header: the count follows */

struct thrift {
    struct bytes rest;
    bool failed;
};

/* A struct's field, or a list's element. Exactly one of the calls below must consume it. */
struct thrift_item {
    int id, type;
};

/* for (struct thrift_item f = thrift_struct(t, item); thrift_next(t, &f);) */
struct thrift_item thrift_struct(struct thrift *t, struct thrift_item item);
bool thrift_next(struct thrift *t, struct thrift_item *field);
/* The count is never more than the bytes that are left. */
size_t thrift_list(struct thrift *t, struct thrift_item item, struct thrift_item *element);
int64_t thrift_integer(struct thrift *t, struct thrift_item item);
bool thrift_boolean(struct thrift *t, struct thrift_item item);
struct bytes thrift_binary(struct thrift *t, struct thrift_item item);
/* Which member of a union is set. Its content is skipped. */
int thrift_choice(struct thrift *t, struct thrift_item item);
void thrift_skip(struct thrift *t, struct thrift_item item);

#endif
