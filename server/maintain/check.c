#include "maintain/check.h"

enum { ENTRIES_AT_ONCE = 5000 };

/* What was recorded both before and after the listing must be in it, and all else is an orphan. */
static const char begin_check[] =
    "SET enable_seqscan = on; SET enable_hashjoin = on; SET enable_mergejoin = on;"
    "CREATE TEMPORARY TABLE recorded AS SELECT * FROM recorded_objects;"
    "CREATE TEMPORARY TABLE listed (object bytea, is_part boolean, name text, size bigint)";

struct checker {
    struct db *db;
    FILE *out;
    struct param_array objects, are_parts, names, sizes;
    int64_t listed, strangers, orphans, lost_files, lost_extracts;
};

static void print(const struct checker *c, json_t *line)
{
    struct arena *arena = arena_new();
    struct buf text = {.arena = arena};

    buf_json(&text, json_keep(arena, line));
    fprintf(c->out, "%s\n", buf_string(&text));
    arena_free(arena);
}

static void begin_batch(struct checker *c)
{
    arena_reset(c->db->arena);
    c->objects = param_array_new(c->db->arena, SQL_BYTEA);
    c->are_parts = param_array_new(c->db->arena, SQL_BOOLEAN);
    c->names = param_array_new(c->db->arena, SQL_TEXT);
    c->sizes = param_array_new(c->db->arena, SQL_BIGINT);
}

static bool end_batch(struct checker *c, struct error *err)
{
    bool ok = db_query(c->db, "INSERT INTO listed SELECT * FROM unnest($1, $2, $3, $4)",
                       PARAMS(param_array(&c->objects), param_array(&c->are_parts),
                              param_array(&c->names), param_array(&c->sizes)),
                       NULL, err);

    begin_batch(c);
    return ok;
}

static bool take_entry(const struct listed *entry, void *argument, struct error *err)
{
    struct checker *c = argument;

    if (entry->kind == LISTED_STRANGER) {
        c->strangers++;
        return true;
    }
    c->listed++;
    param_array_add(&c->objects, param_bytea(BYTES_OF(entry->key)));
    param_array_add(&c->are_parts, param_boolean(entry->kind == LISTED_PART));
    param_array_add(&c->names, param_text(entry->name));
    param_array_add(&c->sizes, param_bigint(entry->size));
    return c->objects.count < ENTRIES_AT_ONCE || end_batch(c, err);
}

static bool report_lost(struct checker *c, const struct store *store, struct row *row,
                        struct error *err)
{
    struct object_key key;

    row_fixed(row, &key, sizeof(key));

    struct param object = param_bytea(BYTES_OF(key)), table = param_integer(row_integer(row));
    bool is_missing = row_boolean(row), is_extract = row_is_null(row);
    int64_t ordinal = row_bigint(row);
    print(c, json_pack("{s:s, s:s, s:s, s:o*}", "finding", is_missing ? "missing" : "wrong_size",
                       "object", store_name(store, c->db->arena, key), "table", row_text(row),
                       "file", is_extract ? NULL : json_integer(ordinal)));
    c->lost_extracts += is_extract;
    c->lost_files += !is_extract;
    if (is_extract)
        return db_query(c->db,
                        "SELECT remove_extracts(ARRAY(SELECT key FROM extracts WHERE object = $1))",
                        PARAMS(object), NULL, err);
    return db_query(c->db, "SELECT report_unreadable($1, $2, $3, $4)",
                    PARAMS(table, param_bigint(ordinal), object,
                           param_text(is_missing ? "the store has no such object"
                                                 : "its object has another size")),
                    NULL, err);
}

static bool find_lost(struct checker *c, const struct store *store, struct error *err)
{
    struct row rows;

    if (!db_query(
            c->db,
            "SELECT r.object, r.table_id, l.object IS NULL, r.ordinal, n.name || '.' || t.name"
            " FROM recorded r LEFT JOIN listed l ON l.object = r.object AND NOT l.is_part"
            " JOIN tables t ON t.id = r.table_id JOIN namespaces n ON n.id = t.namespace_id"
            " WHERE l.size IS DISTINCT FROM r.size"
            " AND r.object IN (SELECT object FROM recorded_objects WHERE size IS NOT NULL)"
            " ORDER BY r.table_id, r.ordinal",
            NO_PARAMS, &rows, err))
        return false;
    while (row_next(&rows))
        if (!report_lost(c, store, &rows, err))
            return false;
    return true;
}

static bool find_orphans(struct checker *c, struct error *err)
{
    struct row rows;

    if (!db_query(c->db,
                  "SELECT name, size FROM listed l"
                  " WHERE NOT EXISTS (SELECT FROM recorded WHERE object = l.object)"
                  " AND NOT EXISTS (SELECT FROM recorded_objects WHERE object = l.object)"
                  " ORDER BY name",
                  NO_PARAMS, &rows, err))
        return false;
    for (; row_next(&rows); c->orphans++) {
        const char *name = row_text(&rows);

        print(c, json_pack("{s:s, s:s, s:I}", "finding", "orphan", "object", name, "size",
                           (json_int_t)row_bigint(&rows)));
    }
    return true;
}

bool check_store(struct db *db, const struct store *store, FILE *out, bool *is_whole,
                 struct error *err)
{
    struct arena *outer = db->arena;
    struct checker c = {db, out};

    db->arena = arena_new();
    begin_batch(&c);

    bool ok = db_script(db, begin_check, err) && store_list(store, take_entry, &c, err) &&
              end_batch(&c, err) && db_script(db, "ANALYZE recorded, listed", err) &&
              find_lost(&c, store, err) && find_orphans(&c, err);
    if (ok)
        print(&c,
              json_pack("{s:I, s:I, s:I, s:I, s:I}", "objects", (json_int_t)c.listed, "lost_files",
                        (json_int_t)c.lost_files, "lost_extracts", (json_int_t)c.lost_extracts,
                        "orphans", (json_int_t)c.orphans, "strangers", (json_int_t)c.strangers));
    *is_whole = c.lost_files == 0;
    arena_free(db->arena);
    db->arena = outer;
    return ok;
}
