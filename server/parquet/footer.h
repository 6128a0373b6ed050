/* Reads a Parquet file's schema, row count and bounds. Pure, and bounded whatever the input. */
#ifndef TARN_PARQUET_FOOTER_H
#define TARN_PARQUET_FOOTER_H

#include "parquet/field.h"

#define FOOTER_MAX_BYTES (32 * MIB)

struct footer {
    struct field *root;        /* its bounds point into the bytes that were read */
    const struct leaf *leaves; /* for the rest of this folder */
    size_t leaf_count;
    int64_t rows;
    bool is_trusted;     /* its writer's claims may rule the file out: see parquet/writers.h */
    bool int96_as_bytes; /* the caller may set it, for footer_for_worker */
};

/* `tail` is the end of a file: the last 12 bytes at least. Gives how much of it footer_read needs.
 */
MUST_USE bool footer_size(struct bytes tail, int64_t file_size, size_t *size, struct error *err);
/* Refuses, with the cause, a file that is damaged or that the worker could not read. */
MUST_USE bool footer_read(struct arena *arena, struct bytes tail, int64_t file_size,
                          struct footer *footer, struct error *err);

#endif
