/* A file's columns, in Tarn's types, with Parquet's list and map wrappers taken away. */
#ifndef TARN_PARQUET_FIELD_H
#define TARN_PARQUET_FIELD_H

#include "expr/value.h"

/* How the file's values differ from the way that Tarn itself writes their type. */
enum field_form {
    FORM_USUAL,
    FORM_NULL,   /* every value is NULL, so the type means nothing */
    FORM_MILLIS, /* a time or timestamp in milliseconds */
    FORM_INT96,  /* a timestamp as a day and its nanoseconds */
    FORM_OTHER,  /* readers disagree on the type: float16, JSON, ENUM, old annotations */
    FORM_INLINE, /* not Parquet at all, but text in lines of JSON: see commit/json_rows.h */
    FORM_COUNT
};

/* What the footer says of a leaf, over all row groups. Each flag says that a row group did not. */
struct claims {
    int64_t values, nulls, nans; /* `values` includes the nulls */
    bool nulls_unknown, nans_unknown, unbounded;
    bool has_bounds;
    struct value min, max;
    bool max_is_prefix; /* it may have been cut short */
};

struct field {
    const char *name;
    struct type type;
    enum field_form form;
    bool nullable;
    bool any_zone; /* a timestamp that does not say whether it is in UTC */
    struct field *children;
    size_t count;
    struct claims claims;
    int column; /* the id that mapping_bind gave it; 0 if the table leaves it out */
};

#endif
