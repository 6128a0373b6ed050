/* Writes a footer's schema again, from its tree of fields. Private to this folder. */
#ifndef TARN_PARQUET_SCHEMA_WRITE_H
#define TARN_PARQUET_SCHEMA_WRITE_H

#include "expr/column.h"
#include "parquet/footer.h"

/* Thrift's encoding of a list's elements, without the list's header. */
struct encoded_list {
    struct bytes items;
    size_t count;
};

struct written_schema {
    struct encoded_list elements;
    struct encoded_list *paths; /* each leaf's path_in_schema */
};

/*
 * Lists and maps get their standard three levels, which keeps every page's levels true. With
 * `names`, a schema of the same shape, the fields take its names. With NULL they are named and
 * annotated for the worker, as rewrite.h describes.
 */
struct written_schema schema_write(struct arena *arena, const struct footer *footer,
                                   const struct column *names);

#endif
