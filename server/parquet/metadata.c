#include "parquet/metadata.h"

#include <string.h>

#include "parquet/element.h"

/* Since 1970. Before 1900 Spark's two calendars also differ in their time zones' offsets. */
#define GREGORIAN_FIRST_DAY (-141427)
#define GREGORIAN_FIRST_SECOND (GREGORIAN_FIRST_DAY * INT64_C(86400))
#define FIRST_SECOND_OF_1900 INT64_C(-2208988800)

static const char *const key_names[KEY_COUNT] = {
    [KEY_ARROW_SCHEMA] = "ARROW:schema",
    [KEY_PANDAS] = "pandas",
    [KEY_SPARK_SCHEMA] = "org.apache.spark.sql.parquet.row.metadata",
    [KEY_SPARK_VERSION] = "org.apache.spark.version",
    [KEY_SPARK_ZONE] = "org.apache.spark.timeZone",
    [KEY_SPARK_LEGACY_DATETIME] = "org.apache.spark.legacyDateTime",
    [KEY_SPARK_LEGACY_INT96] = "org.apache.spark.legacyINT96",
    [KEY_HIVE_PROLEPTIC] = "writer.date.proleptic",
};

static void read_pair(struct thrift *t, struct thrift_item item, struct metadata *metadata)
{
    struct bytes key = {0}, value = {0};

    for (struct thrift_item f = thrift_struct(t, item); thrift_next(t, &f);) {
        if (f.id == 1 || f.id == 2)
            *(f.id == 1 ? &key : &value) = thrift_binary(t, f);
        else
            thrift_skip(t, f);
    }
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (bytes_equal(key, bytes_of_text(key_names[i]))) {
            metadata->has[i] = true;
            metadata->values[i] = value;
        }
    }
}

void metadata_read(struct thrift *t, struct thrift_item item, struct metadata *metadata)
{
    struct thrift_item pair;

    for (size_t count = thrift_list(t, item, &pair); count; count--)
        read_pair(t, pair, metadata);
}

static bool says(const struct metadata *metadata, enum metadata_key key, const char *value)
{
    return bytes_equal(metadata->values[key], bytes_of_text(value));
}

static bool is_from_spark(const struct metadata *metadata)
{
    return metadata->has[KEY_SPARK_SCHEMA] || metadata->has[KEY_SPARK_VERSION];
}

/*
 * Spark's own rule: the old calendar is in use where a flag says so, and in all that it wrote
 * before the version that had the flag. The oldest versions do not name themselves.
 */
static bool spark_is_legacy(const struct metadata *metadata, bool is_int96)
{
    struct bytes version = metadata->values[KEY_SPARK_VERSION];
    bool is_older = version.size == 0 || bytes_start_with(version, "2.") ||
                    (is_int96 && bytes_start_with(version, "3.0."));

    return metadata->has[is_int96 ? KEY_SPARK_LEGACY_INT96 : KEY_SPARK_LEGACY_DATETIME] ||
           (is_from_spark(metadata) && is_older);
}

static bool may_precede(const struct footer *footer, const struct field *field, int128 ordinal)
{
    const struct claims *claims = &field->claims;

    return !footer->is_trusted || claims->unbounded ||
           (claims->has_bounds && claims->min.ordinal < ordinal);
}

static void mark_date(const struct metadata *metadata, const struct footer *footer,
                      struct field *field)
{
    bool is_hybrid =
        spark_is_legacy(metadata, false) || says(metadata, KEY_HIVE_PROLEPTIC, "false");

    if (is_hybrid && may_precede(footer, field, GREGORIAN_FIRST_DAY)) {
        field->form = FORM_JULIAN;
        field->claims.unbounded = true;
    }
}

/* Seconds since 1970. A zone with a fixed offset has no old rules, and is within a day of UTC. */
static int64_t calendars_agree_from(struct bytes zone)
{
    static const char *const fixed[] = {"Etc/", "GMT", "UTC", "+", "-"};

    if (bytes_equal(zone, bytes_of_text("UTC")) || bytes_equal(zone, bytes_of_text("Etc/UTC")))
        return GREGORIAN_FIRST_SECOND;
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (bytes_start_with(zone, fixed[i]))
            return GREGORIAN_FIRST_SECOND + 86400;
    return FIRST_SECOND_OF_1900;
}

/* Converting these takes the time zone rules of the writer's Java, so a scan refuses old ones. */
static void mark_instant(const struct metadata *metadata, const struct footer *footer,
                         struct field *field)
{
    int64_t limit = calendars_agree_from(metadata->values[KEY_SPARK_ZONE]);

    field->is_instant = field->any_zone && is_from_spark(metadata);
    if (spark_is_legacy(metadata, field->form == FORM_INT96) &&
        may_precede(footer, field, limit * power_of_ten(type_scale(field->type))))
        field->legacy_before = limit;
}

void metadata_apply(struct arena *arena, const struct metadata *metadata, struct footer *footer)
{
    for (size_t i = 0; i < footer->leaf_count; i++) {
        struct field *field = footer->leaves[i].field;

        if (field->type.kind == TYPE_DATE)
            mark_date(metadata, footer, field);
        else if (field->any_zone || type_family(field->type) == FAMILY_TIMESTAMPTZ)
            mark_instant(metadata, footer, field);
    }
    if (metadata->has[KEY_ARROW_SCHEMA])
        arrow_schema_apply(arena, metadata->values[KEY_ARROW_SCHEMA], footer->root);
    if (metadata->has[KEY_PANDAS])
        pandas_apply(arena, metadata->values[KEY_PANDAS], footer);
}
