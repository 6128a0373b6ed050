/* Parquet's flat list of schema elements, and what they mean. Private to the footer reader. */
#ifndef TARN_PARQUET_ELEMENT_H
#define TARN_PARQUET_ELEMENT_H

#include "parquet/field.h"
#include "parquet/thrift.h"

enum physical_type {
    PHYSICAL_NONE = -1,
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED
};

enum repetition { REPETITION_REQUIRED, REPETITION_OPTIONAL, REPETITION_REPEATED };

/* The members of parquet.thrift's LogicalType. */
enum logical_type {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL,
    LOGICAL_INTEGER,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
    LOGICAL_VARIANT,
    LOGICAL_GEOMETRY,
    LOGICAL_GEOGRAPHY,
    LOGICAL_UNKNOWN
};

enum time_unit { UNIT_MILLIS = 1, UNIT_MICROS, UNIT_NANOS };

struct annotation {
    enum logical_type logical;
    int64_t bits;
    bool is_signed, utc;
    enum time_unit unit;
    bool legacy;     /* it came from the old ConvertedType */
    bool is_partial; /* a decimal whose digits the older fields do not repeat */
};

struct element {
    struct bytes name;
    enum physical_type physical;
    enum repetition repetition;
    int64_t length, children, precision, scale;
    struct annotation annotation;
    int64_t converted; /* the ConvertedType as it was written, or -1 */
};

/* A column that holds values: each row group has one chunk for each, in order. */
struct leaf {
    struct field *field;
    const struct element *element;
    bool repeated; /* it lies within a list or a map */
    bool optional; /* it, or a group that holds it, may be NULL */
};

struct layout {
    struct field *root; /* it has room for one more child */
    struct leaf *leaves;
    size_t leaf_count;
};

struct element element_read(struct thrift *t, struct thrift_item item);
/* The ConvertedType that means the same as the annotation, or -1 if none does. */
int64_t element_converted_type(const struct element *element);
/* Whether a reader that goes by the ConvertedType, as DuckDB does, would see another type. */
bool element_is_disputed(const struct element *element);
/* Sets a leaf's type and form, or names the feature that is not supported. */
MUST_USE bool element_type(const struct element *element, struct field *field, struct error *err);
/* Refuses an annotation by name. */
MUST_USE bool element_unsupported(const struct element *element, struct error *err);
/* Decodes a minimum or maximum. False if it cannot be relied on. */
MUST_USE bool element_bound(const struct leaf *leaf, struct bytes bytes, struct value *value);

MUST_USE bool layout_build(struct arena *arena, const struct element *elements, size_t count,
                           struct layout *layout, struct error *err);

#endif
