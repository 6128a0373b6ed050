#include "sharing/lines.h"

#include <inttypes.h>

#include "base/clock.h"
#include "sharing/terms.h"

static void add_line(struct lines *lines, const char *action, json_t *members)
{
    json_t *line = or_abort(json_pack("{s:o}", action, members));

    buf_json(&lines->text, line);
    buf_byte(&lines->text, '\n');
    json_decref(line);
}

/* The id is shaped as a UUID. It outlives a rename, and tells nothing of the table. */
static const char *table_id(struct arena *arena, const struct table *table)
{
    const int64_t identity[] = {table->id, table->created_at};
    struct digest digest = digest_of(BYTES_OF(identity));
    struct buf hex = {.arena = arena};

    buf_hex(&hex, BYTES_OF(digest));

    const char *id = buf_string(&hex);
    return arena_printf(arena, "%.8s-%.4s-%.4s-%.4s-%.12s", id, id + 8, id + 12, id + 16, id + 20);
}

void lines_begin(struct lines *lines, const struct table *table, const struct column *schema,
                 int64_t version)
{
    struct arena *arena = lines->text.arena;
    json_t *protocol = json_pack("{s:i}", "minReaderVersion", 1);
    json_t *metadata = json_pack(
        "{s:s, s:s*, s:{s:s, s:{}}, s:s, s:[], s:{s:s}}", "id", table_id(arena, table),
        "description", table->schema->comment, "format", "provider", "parquet", "options",
        "schemaString", sharing_schema(arena, schema), "partitionColumns", "configuration",
        lines->is_delta ? "delta.enableChangeDataFeed" : "enableChangeDataFeed", "true");

    if (lines->is_delta) {
        json_object_set_new(protocol, "minWriterVersion", json_integer(4));
        protocol = json_pack("{s:o}", "deltaProtocol", protocol);
        metadata = json_pack("{s:o}", "deltaMetadata", metadata);
    }
    json_object_set_new(metadata, "version", json_integer(version));
    add_line(lines, "protocol", protocol);
    add_line(lines, "metaData", metadata);
}

void lines_add_file(struct lines *lines, const struct shared_file *file)
{
    const char *action = file->kind == SHARED_REMOVED ? "remove" : "add";
    json_int_t committed_at = file->committed_at / MILLISECOND;
    json_t *outer = json_pack("{s:s, s:I}", "id", file->id, "expirationTimestamp",
                              (json_int_t)(file->expires_at / MILLISECOND));
    json_t *inner = json_pack("{s:s, s:{}, s:I, s:o}", lines->is_delta ? "path" : "url", file->url,
                              "partitionValues", "size", (json_int_t)file->size, "stats",
                              json_sprintf("{\"numRecords\":%" PRId64 "}", file->rows));

    if (file->version)
        json_object_update_new(outer, json_pack("{s:I, s:I}", "version", (json_int_t)file->version,
                                                "timestamp", committed_at));
    if (!lines->is_delta) {
        json_object_update_new(outer, inner);
        add_line(lines, file->kind == SHARED_PRESENT ? "file" : action, outer);
        return;
    }
    json_object_update_new(
        inner, json_pack("{s:b, s:I}", "dataChange", true,
                         file->kind == SHARED_REMOVED ? "deletionTimestamp" : "modificationTime",
                         committed_at));
    json_object_set_new(outer, "deltaSingleAction", json_pack("{s:o}", action, inner));
    add_line(lines, "file", outer);
}

void lines_end(struct lines *lines, const char *refresh_token, int64_t expires_at)
{
    add_line(lines, "endStreamAction",
             json_pack("{s:s*, s:I}", "refreshToken", refresh_token, "minUrlExpirationTimestamp",
                       (json_int_t)(expires_at / MILLISECOND)));
}
