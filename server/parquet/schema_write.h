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
 * If `names` is given, it is a schema of the same shape, and the fields take its names. If it is
 * NULL, they are named and annotated for the worker, as rewrite.h describes. Lists and maps get the
 * standard three levels, which have the same repetition and definition levels as the older forms.
 */
struct written_schema schema_write(struct arena *arena, const struct footer *footer,
                                   const struct column *names);

#endif
