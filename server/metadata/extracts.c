#include "metadata/extracts.h"

#include "db/query.h"

struct found_extract {
    int64_t index;
    struct extract extract;
};

static const struct db_column extract_columns[] = {
    OPTIONAL_COLUMN(struct extract, object, KEY),
    COLUMN(struct extract, size, BIGINT),
    COLUMN(struct extract, rows, BIGINT),
    COLUMN(struct extract, stats, BYTES),
    OPTIONAL_COLUMN(struct extract, sources, BYTES),
    COLUMN(struct extract, used_at, TIME),
    END_OF_COLUMNS,
};

static const struct db_column found_columns[] = {
    COLUMN(struct found_extract, index, BIGINT),
    COLUMNS_OF(struct found_extract, extract, extract_columns),
    END_OF_COLUMNS,
};

QUERY(find_extracts, struct found_extract, found_columns,
      "SELECT n - 1 AS index, object, size, rows, stats, used_at,"
      " CASE WHEN $with_sources THEN sources END AS sources"
      " FROM unnest($keys::bytea[]) WITH ORDINALITY wanted (key, n),"
      " LATERAL (SELECT * FROM extracts WHERE key = wanted.key OFFSET 0) e");

bool meta_find_extracts(struct db *db, struct arena *arena, struct extract **extracts, size_t count,
                        bool with_sources, struct error *err)
{
    struct digest *keys = ARENA_ARRAY(arena, struct digest, count);
    struct found_extract *found;
    size_t found_count;

    for (size_t i = 0; i < count; i++)
        keys[i] = extracts[i]->key;
    if (!DB_ALL(
            db, find_extracts,
            ARGS(ARG_ARRAY("keys", KEY, keys, count), arg_boolean("with_sources", with_sources)),
            arena, &found, &found_count, err))
        return false;
    for (size_t i = 0; i < found_count; i++) {
        struct extract *extract = extracts[found[i].index];

        *extract = found[i].extract;
        extract->key = keys[found[i].index];
        extract->is_built = true;
    }
    return true;
}

STATEMENT(note_extracts_used,
          "UPDATE extracts SET used_at = now() WHERE key IN ("
          "SELECT key FROM extracts WHERE key = ANY ($keys) FOR UPDATE SKIP LOCKED)");

bool meta_note_extracts_used(struct db *db, const struct digest *keys, size_t count,
                             struct error *err)
{
    return db_run(db, &note_extracts_used, ARGS(ARG_ARRAY("keys", KEY, keys, count)), err);
}

static const struct db_column trace_columns[] = {
    COLUMN(struct extract, rows, BIGINT),
    COLUMN(struct extract, sources, BYTES),
    END_OF_COLUMNS,
};

QUERY(trace_extract, struct extract, trace_columns,
      "SELECT rows, sources FROM extracts WHERE object = $object"
      " UNION ALL SELECT rows, sources FROM garbage WHERE object = $object");

bool meta_trace_extract(struct db *db, struct arena *arena, struct object_key object,
                        struct extract *extract, struct error *err)
{
    bool found;

    if (!DB_FIND(db, trace_extract, ARGS(arg_bytes("object", BYTES_OF(object))), arena, extract,
                 &found, err))
        return false;
    return found || fail(err, ERR_FILE_GONE, "this file is no longer kept; plan again");
}

static const struct db_column listed_columns[] = {
    COLUMN(struct extract, key, KEY),
    COLUMN(struct extract, sources, BYTES),
    END_OF_COLUMNS,
};

QUERY(list_extracts, struct extract, listed_columns,
      "SELECT key, sources FROM extracts WHERE file_set_id = $file_set_id AND key > $after"
      " ORDER BY key LIMIT $limit");

bool meta_list_extracts(struct db *db, struct arena *arena, struct lineage lineage,
                        struct bytes after, size_t limit, struct extract **extracts, size_t *count,
                        struct error *err)
{
    return DB_ALL(
        db, list_extracts,
        ARGS(ARG_LINEAGE(lineage), arg_bytes("after", after), arg_integer("limit", (int64_t)limit)),
        arena, extracts, count, err);
}

STATEMENT(lock_extract, "SELECT lock_extract($key, $patience_ms)");

bool meta_lock_extract(struct db *db, struct digest key, int64_t patience_ms, struct error *err)
{
    return db_run(db, &lock_extract,
                  ARGS(arg_bytes("key", BYTES_OF(key)), arg_integer("patience_ms", patience_ms)),
                  err);
}

STATEMENT(hold_history, "SELECT pg_advisory_xact_lock_shared(history_locks(), $lineage_id)");

bool meta_hold_history(struct db *db, struct lineage lineage, struct error *err)
{
    return db_run(db, &hold_history, ARGS(ARG_LINEAGE(lineage)), err);
}

STATEMENT(
    record_extract,
    "SELECT record_extract(extract_key => $key, of_file_set => $file_set_id, new_object => $object,"
    " new_size => $size, new_rows => $rows, new_stats => $stats, new_sources => $sources)");

bool meta_record_extract(struct db *db, struct lineage lineage, const struct extract *extract,
                         struct error *err)
{
    return db_run(db, &record_extract,
                  ARGS(ARG_LINEAGE(lineage), arg_bytes("key", BYTES_OF(extract->key)),
                       arg_if(extract->rows > 0, arg_bytes("object", BYTES_OF(extract->object))),
                       arg_integer("size", extract->size), arg_integer("rows", extract->rows),
                       arg_bytes("stats", extract->stats), arg_bytes("sources", extract->sources)),
                  err);
}

STATEMENT(remove_extracts, "SELECT remove_extracts($keys)");

bool meta_remove_extracts(struct db *db, const struct digest *keys, size_t count, struct error *err)
{
    return db_run(db, &remove_extracts, ARGS(ARG_ARRAY("keys", KEY, keys, count)), err);
}

VALUE_QUERY(expire_extracts, BOOLEAN, "SELECT expire_extracts($life, $budget, $limit)");

bool meta_expire_extracts(struct db *db, int64_t life, int64_t budget, int32_t limit,
                          bool *has_more, struct error *err)
{
    return DB_ONE(
        db, expire_extracts,
        ARGS(arg_integer("life", life), arg_integer("budget", budget), arg_integer("limit", limit)),
        NULL, has_more, err);
}

static const struct db_column pin_columns[] = {
    COLUMN(struct pinned_extract, index, BIGINT),
    COLUMN(struct pinned_extract, object, KEY),
    END_OF_COLUMNS,
};

QUERY(find_pinned_extracts, struct pinned_extract, pin_columns,
      "SELECT n - 1 AS index, object FROM unnest($keys::bytea[]) WITH ORDINALITY wanted (key, n),"
      " LATERAL (SELECT object FROM pinned_extract_ids"
      "  WHERE relation_id = $relation AND key = wanted.key OFFSET 0) pin");

bool meta_find_pinned_extracts(struct db *db, struct arena *arena, int32_t relation,
                               const struct digest *keys, size_t key_count,
                               struct pinned_extract **pins, size_t *count, struct error *err)
{
    return DB_ALL(db, find_pinned_extracts,
                  ARGS(arg_integer("relation", relation), ARG_ARRAY("keys", KEY, keys, key_count)),
                  arena, pins, count, err);
}
