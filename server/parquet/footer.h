/*
 * Reads a Parquet file's schema, row count and statistics from its footer. The bytes come from a
 * client, so time and memory are bounded whatever they are. Pure.
 */
#ifndef TARN_PARQUET_FOOTER_H
#define TARN_PARQUET_FOOTER_H

#include "parquet/field.h"

#define FOOTER_MAX_BYTES (32 * MIB)

/* What begins and ends a file. */
#define PARQUET_MAGIC "PAR1"
enum { MAGIC_SIZE = 4 };

struct chunk;

struct row_group {
    int64_t first_row, rows;
    struct bytes chunks; /* still in Thrift's encoding */
};

struct footer {
    struct field *root;  /* its claims borrow from the bytes that were read */
    struct leaf *leaves; /* private to this folder: see parquet/layout.h */
    size_t leaf_count;
    struct row_group *groups; /* those that have rows */
    size_t group_count;
    int64_t rows;
    struct bytes created_by;
    struct bytes grouped_by; /* of a regrouped file: see parquet/regroup.h */
    bool is_trusted;         /* its writer's claims may rule the file out: see parquet/writers.h */
    bool int96_as_bytes;     /* a caller sets it to have footer_for_worker present INT96 as bytes */
};

/* Gives how much of a file's end footer_read needs. `tail` is the last 12 bytes or more. */
MUST_USE bool footer_size(struct bytes tail, int64_t file_size, size_t *size, struct error *err);
/* Refuses, with the cause, a file that is damaged or that the worker could not read. */
MUST_USE bool footer_read(struct arena *arena, struct bytes tail, int64_t file_size,
                          struct footer *footer, struct error *err);

/* Fills in a chunk for each leaf, from one row group. */
void chunks_of_group(const struct footer *footer, size_t group, struct chunk *chunks);
/* The index of the row group that has a row. For the row after the last, the count of groups. */
size_t footer_group_at(const struct footer *footer, int64_t row);

#endif
