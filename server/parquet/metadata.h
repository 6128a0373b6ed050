/*
 * What writers say in a footer's key-value metadata that changes the meaning of its values. Each
 * such note ends in one of these: a form that the worker reads rightly, a dispute that keeps the
 * file from readers that would heed the note, a unit that its column must keep to, or a refusal. A
 * note that cannot be parsed is ignored. Private to the footer reader.
 */
#ifndef TARN_PARQUET_METADATA_H
#define TARN_PARQUET_METADATA_H

#include "parquet/footer.h"
#include "parquet/thrift.h"

enum metadata_key {
    KEY_ARROW_SCHEMA,
    KEY_PANDAS,
    KEY_SPARK_SCHEMA,
    KEY_SPARK_VERSION,
    KEY_SPARK_ZONE,
    KEY_SPARK_LEGACY_DATETIME,
    KEY_SPARK_LEGACY_INT96,
    KEY_HIVE_PROLEPTIC,
    KEY_COUNT
};

struct metadata {
    bool has[KEY_COUNT];
    struct bytes values[KEY_COUNT];
};

void metadata_read(struct thrift *t, struct thrift_item item, struct metadata *metadata);
/* Marks the fields of a footer that is otherwise complete. */
void metadata_apply(struct arena *arena, const struct metadata *metadata, struct footer *footer);

/* Its parts, each for the value of one key. */
void arrow_schema_apply(struct arena *arena, struct bytes base64, struct field *root);
void pandas_apply(struct arena *arena, struct bytes json, struct footer *footer);

#endif
