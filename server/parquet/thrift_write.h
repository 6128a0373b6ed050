/* Writes Thrift's compact protocol to a buffer. Pure. */
#ifndef TARN_PARQUET_THRIFT_WRITE_H
#define TARN_PARQUET_THRIFT_WRITE_H

#include "parquet/thrift.h"

/* One open struct. An outermost one, or a list's element, starts as `{out}`. */
struct thrift_writer {
    struct buf *out;
    int last_id;
};

struct thrift_writer thrift_put_struct(struct thrift_writer *to, int id);
void thrift_end_struct(const struct thrift_writer *to);
/* The caller writes the elements next. */
void thrift_put_list(struct thrift_writer *to, int id, enum wire_type element, size_t count);
void thrift_put_integer(struct thrift_writer *to, int id, enum wire_type type, int64_t number);
void thrift_put_boolean(struct thrift_writer *to, int id, bool value);
void thrift_put_binary(struct thrift_writer *to, int id, struct bytes bytes);
/* Consumes a field, and writes it as it is. */
void thrift_copy(struct thrift *in, struct thrift_item field, struct thrift_writer *to);

#endif
