#include "ingest/json_rows.h"

#include <string.h>

#include "rows/sql.h"
#include "stats/stats.h"

/* Defaults can make rows far larger than the JSON that they came in. */
#define MAX_ENCODED_BYTES (64 * MIB)

struct encoder {
    struct buf out;
    struct arena *scratch;      /* for one row */
    struct column_stats *stats; /* by column id */
    bool *is_given;             /* the same: whether any row has named it */
    int64_t rows;
    struct error *err;
};

static bool encode_value(struct encoder *e, json_t *json, const struct column *column);

static bool refuse(const struct encoder *e, const struct column *column, const char *why)
{
    return fail(e->err, ERR_INVALID_ROW, "column \"%s\": %s", column_path(e->scratch, column), why);
}

static bool is_object(const struct encoder *e, const json_t *json)
{
    return json_is_object(json) && !json_exact_number(e->scratch, json) &&
           !json_exact_is_text(json);
}

/* Bytes that become a bound must outlive the row. */
static void note_value(struct encoder *e, struct constant constant, const struct column *column)
{
    struct column_stats *stats = &e->stats[column->id];
    struct bytes *bytes = &constant.value.bytes;

    bytes->size = MIN(bytes->size, STATS_BOUND_BYTES + 1);
    stats_take_in(stats, constant, column->type);
    if (bytes->data && stats->min.bytes.data == bytes->data)
        stats->min.bytes = bytes_copy(e->out.arena, *bytes);
    if (bytes->data && stats->max.bytes.data == bytes->data)
        stats->max.bytes = bytes_copy(e->out.arena, *bytes);
}

static bool encode_constant(struct encoder *e, struct constant constant,
                            const struct column *column)
{
    if (column->type.kind == TYPE_STRING)
        buf_json_bytes(&e->out, constant.value.bytes);
    else
        buf_json_string(&e->out, constant.text);
    note_value(e, constant, column);
    return e->out.size <= MAX_ENCODED_BYTES ||
           fail(e->err, ERR_TOO_LARGE, "with their defaults, the rows take more than %zu MiB",
                MAX_ENCODED_BYTES / MIB);
}

static void note_null(struct encoder *e, const struct column *column)
{
    e->stats[column->id].flags |= STATS_NULLS;
    for (size_t i = 0; column->type.kind == TYPE_STRUCT && i < column->count; i++)
        note_null(e, &column->children[i]);
}

/* Puts an object's members in the order of the struct's fields. */
static bool match_keys(const struct encoder *e, json_t *object, const struct column *parent,
                       json_t **members)
{
    const struct column *column, *expected = parent->children;
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value) {
        column = strcmp(key, expected->name.text) == 0
                     ? expected
                     : column_child(parent, text_fold(e->scratch, key));
        if (!column)
            return fail(e->err, ERR_INVALID_ROW, "the table has no column \"%s%s%.255s\"",
                        parent->parent ? column_path(e->scratch, parent) : "",
                        parent->parent ? "." : "", key);
        if (members[column_position(column)])
            return refuse(e, column, "it is given twice; names match whatever their case");
        members[column_position(column)] = value;
        expected = &parent->children[(column_position(column) + 1) % parent->count];
    }
    return true;
}

static bool encode_members(struct encoder *e, json_t **members, const struct column *parent)
{
    const char *opening = "\"";

    buf_byte(&e->out, '{');
    for (size_t i = 0; i < parent->count; i++) {
        const struct column *column = &parent->children[i];

        if (!members[i] && column_is_required(column))
            return refuse(e, column, "it is missing, and is not nullable");
        e->is_given[column->id] |= members[i] != NULL;
        if (column->nullable && (members[i] ? json_is_null(members[i]) : !column->fallback.text)) {
            note_null(e, column);
            continue;
        }
        buf_text(&e->out, opening);
        buf_integer(&e->out, (int128)i);
        buf_text(&e->out, "\":");
        opening = ",\"";
        if (!(members[i] ? encode_value(e, members[i], column)
                         : encode_constant(e, column->fallback, column)))
            return false;
    }
    buf_byte(&e->out, '}');
    return true;
}

static bool encode_struct(struct encoder *e, json_t *object, const struct column *column)
{
    json_t **members = ARENA_ARRAY(e->scratch, json_t *, column->count);

    return match_keys(e, object, column, members) && encode_members(e, members, column);
}

static bool encode_list(struct encoder *e, const json_t *array, const struct column *column)
{
    buf_byte(&e->out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        buf_text(&e->out, i ? "," : "");
        if (!encode_value(e, json_array_get(array, i), column->children))
            return false;
    }
    buf_byte(&e->out, ']');
    return true;
}

/* The same text for keys that are equal, as 0 and -0 are. */
static const char *key_identity(const struct encoder *e, size_t start, const struct column *key)
{
    char *text = arena_copy(e->scratch, e->out.data + start, e->out.size - start);

    for (char *zero = text; !type_is_bytes(key->type) && (zero = strstr(zero, "\"-0\""));)
        memmove(zero + 1, zero + 2, strlen(zero + 2) + 1);
    return text;
}

static bool encode_entry(struct encoder *e, json_t *key, json_t *value, const struct column *map,
                         json_t *seen)
{
    buf_text(&e->out, json_object_size(seen) ? ",{\"0\":" : "{\"0\":");

    size_t start = e->out.size;
    if (!encode_value(e, key, &map->children[0]))
        return false;

    const char *identity = key_identity(e, start, &map->children[0]);
    if (json_object_get(seen, identity))
        return refuse(e, map, "a key is given twice");
    json_object_set(seen, identity, json_true());
    buf_text(&e->out, ",\"1\":");
    if (!encode_value(e, value, &map->children[1]))
        return false;
    buf_byte(&e->out, '}');
    return true;
}

static bool encode_pair(struct encoder *e, const json_t *pair, const struct column *map,
                        json_t *seen)
{
    json_t *key = json_is_array(pair) ? json_array_get(pair, 0) : json_object_get(pair, "key");
    json_t *value = json_is_array(pair) ? json_array_get(pair, 1) : json_object_get(pair, "value");

    if (!key || !value || json_array_size(pair) + json_object_size(pair) != 2)
        return refuse(e, map, "an entry is [key, value] or {\"key\": ..., \"value\": ...}");
    return encode_entry(e, key, value, map, seen);
}

static bool encode_map(struct encoder *e, json_t *json, const struct column *column)
{
    json_t *seen = json_keep(e->scratch, json_object()), *value;
    const char *key;
    size_t i;

    buf_byte(&e->out, '[');
    json_object_foreach (json, key, value)
        if (!encode_entry(e, json_keep(e->scratch, json_exact_key(key)), value, column, seen))
            return false;
    json_array_foreach (json, i, value)
        if (!encode_pair(e, value, column, seen))
            return false;
    buf_byte(&e->out, ']');
    return true;
}

static bool encode_leaf(struct encoder *e, const json_t *json, const struct column *column)
{
    struct constant constant;

    if (!constant_from_json(e->scratch, json, column->type, &constant, e->err))
        return fail_within(e->err, "column \"%s\"", column_path(e->scratch, column));
    return encode_constant(e, constant, column);
}

static bool encode_value(struct encoder *e, json_t *json, const struct column *column)
{
    if (json_is_null(json)) {
        buf_text(&e->out, "null");
        return column->nullable || refuse(e, column, "it is null, but is not nullable");
    }
    switch (column->type.kind) {
    case TYPE_STRUCT:
        return is_object(e, json) ? encode_struct(e, json, column)
                                  : refuse(e, column, "a struct must be an object");
    case TYPE_LIST:
        return json_is_array(json) ? encode_list(e, json, column)
                                   : refuse(e, column, "a list must be an array");
    case TYPE_MAP:
        return is_object(e, json) || json_is_array(json)
                   ? encode_map(e, json, column)
                   : refuse(e, column, "a map must be an object, or an array of pairs");
    default:
        return encode_leaf(e, json, column);
    }
}

static bool encode_row(struct encoder *e, json_t *row, const struct column *schema)
{
    size_t start = e->out.size;

    e->rows++;
    if (!is_object(e, row))
        return fail(e->err, ERR_INVALID_ROW, "a row must be an object of columns and values");
    if (!encode_struct(e, row, schema))
        return false;
    buf_byte(&e->out, '\n');
    return e->out.size - start < INLINE_MAX_ROW_BYTES ||
           fail(e->err, ERR_TOO_LARGE, "a row takes less than %zu MiB", INLINE_MAX_ROW_BYTES / MIB);
}

/* Lines are parsed one at a time: a tree takes thirty times the memory that its text does. */
static bool encode_rows(struct encoder *e, const struct json_rows *rows,
                        const struct column *schema)
{
    struct json_reader lines = rows->lines ? *rows->lines : (struct json_reader){0};
    json_t *row;

    for (size_t i = 0; i < json_array_size(rows->array); i++, arena_reset(e->scratch))
        if (!encode_row(e, json_array_get(rows->array, i), schema))
            return fail_within(e->err, "rows[%zu]", i);
    for (size_t line = lines.line; lines.rest.size; line = lines.line, arena_reset(e->scratch)) {
        if (!json_reader_take(&lines, e->scratch, &row, e->err))
            return false;
        if (!encode_row(e, row, schema))
            return fail_within(e->err, "line %zu", line);
    }
    return !rows->single || encode_row(e, rows->single, schema);
}

/* Rows that all lack an upsert's key would replace the row whose key is NULL. */
static bool check_keys(const struct encoder *e, const struct json_rows *rows,
                       const struct column *schema)
{
    for (size_t i = 0; i < rows->key_count && e->rows > 0; i++) {
        const struct column *key = rows->keys[i];
        bool is_given = column_counterpart(schema, key) && e->is_given[key->id];

        if (!is_given && !key->fallback.text)
            return refuse(e, key, "it is the upsert's key, and no row has it; write null for NULL");
    }
    return true;
}

static bool encode_file(struct encoder *e, const struct column *schema,
                        const struct json_rows *rows, struct buf *packed)
{
    int last_id = 0;

    for (const struct column *c = schema; (c = column_next(c));)
        last_id = MAX(last_id, c->id);
    e->stats = ARENA_ARRAY(e->out.arena, struct column_stats, (size_t)last_id + 1);
    e->is_given = ARENA_ARRAY(e->out.arena, bool, (size_t)last_id + 1);
    if (!encode_rows(e, rows, schema) || !check_keys(e, rows, schema))
        return false;
    for (const struct column *c = schema; (c = column_next(c));)
        if (!type_is_nested(c->type) && column_is_single(c))
            stats_add(packed, c, e->stats[c->id]);
    return true;
}

/* Only the outcome stays in `arena`: a commit may hold thousands of appends to a wide table. */
bool json_rows_encode(struct arena *arena, const struct column *schema,
                      const struct json_rows *rows, struct file *file, struct error *err)
{
    struct arena *work = arena_new();
    struct encoder e = {{.arena = work}, arena_child(work), .err = err};
    struct buf packed = {.arena = work};
    bool ok = encode_file(&e, schema, rows, &packed);

    if (ok)
        *file = (struct file){
            .size = (int64_t)e.out.size,
            .rows = e.rows,
            .is_inline = true,
            .content = bytes_copy(arena, buf_bytes(&e.out)),
            .stats = bytes_copy(arena, buf_bytes(&packed)),
            .is_measured = true,
        };
    arena_free(work);
    return ok;
}
