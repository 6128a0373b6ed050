/*
 * Reads Thrift's compact protocol from untrusted bytes, which results borrow. The first fault sets
 * `failed`. From then on every call gives zero or nothing, so loops end by themselves and the
 * caller checks only once. Pure. The command-line tool uses it too, so it needs only base/bytes.c.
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

/*
 * These two walk a struct's fields. The outermost struct has no item, so its walk starts from {0}.
 *
 *     for (struct thrift_item f = thrift_struct(in, item); thrift_next(in, &f);)
 */
struct thrift_item thrift_struct(struct thrift *in, struct thrift_item item);
bool thrift_next(struct thrift *in, struct thrift_item *field);
/* Gives the count, which is at most the bytes that are left. `element` serves for each element. */
size_t thrift_list(struct thrift *in, struct thrift_item item, struct thrift_item *element);
int64_t thrift_integer(struct thrift *in, struct thrift_item item);
bool thrift_boolean(struct thrift *in, struct thrift_item item);
struct bytes thrift_binary(struct thrift *in, struct thrift_item item);
/* Gives the id of the member of a union that is set, and skips its content. */
int thrift_choice(struct thrift *in, struct thrift_item item);
void thrift_skip(struct thrift *in, struct thrift_item item);

#endif
