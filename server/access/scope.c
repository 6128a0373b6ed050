#include "access/scope.h"

bool access_open_catalog(struct caller *caller, unsigned needed, struct error *err)
{
    struct row row;

    return db_query_row(&caller->db, "SELECT privileges($1, 0, 0)",
                        PARAMS(param_integer(caller->principal->id)), &row, err) &&
           privileges_require(privileges_implied((unsigned)row_integer(&row)), needed,
                              "the catalog", err);
}

/* Loads the schema too, unless `table` has one. Everything is copied to `home`. */
static bool read_table(struct caller *caller, struct row *row, struct arena *home,
                       struct table *table, struct error *err)
{
    table->id = row_integer(row);
    table->namespace_id = row_integer(row);
    table->name = arena_strdup(home, row_text(row));

    int32_t schema_version = row_integer(row);
    table->revision = row_integer(row);
    table->row_security = row_boolean(row);
    table->options.verify_rows = row_boolean(row);
    table->options.inline_limit = row_bigint(row);
    table->options.retention = row_bigint(row);
    table->options.file_size = row_bigint(row);
    table->inline_bytes = row_bigint(row);
    table->created_at = row_time(row);
    table->privileges = privileges_implied((unsigned)row_integer(row));
    table->stamp = row_bigint(row);

    const char *rules = row_text(row), *masks = row_text(row);
    bool is_bound = !(table->privileges & PRIVILEGE_BYPASS_POLICIES);
    table->rules = is_bound && table->row_security ? arena_strdup(home, rules) : NULL;
    table->masks = is_bound && masks ? arena_strdup(home, masks) : NULL;
    table->restricted = table->rules || table->masks;
    return table->schema || catalog_schema(caller->catalog, &caller->db, table->id, schema_version,
                                           home, &table->schema, err);
}

static bool find_table(struct caller *caller, const struct table_name *name, struct arena *home,
                       struct table *table, struct error *err)
{
    struct row row;

    if (!db_query(
            &caller->db, "SELECT * FROM open_table($1, $2, $3, $4, true) WHERE privileges <> 0",
            PARAMS(param_integer(caller->principal->id), param_integer(caller->principal->revision),
                   param_text(name->space.key), param_text(name->table.key)),
            &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_NOT_FOUND, "there is no table \"%s\"", name->text);
    return read_table(caller, &row, home, table, err);
}

static bool recall_table(struct caller *caller, const struct table_name *name,
                         const struct table **table, struct error *err)
{
    struct bytes key =
        bytes_of_text(arena_printf(caller->arena, "%d %d %s.%s", caller->principal->id,
                                   caller->principal->revision, name->space.key, name->table.key));

    if (caller->optimistic && (*table = cache_get(caller->recent->tables, key, caller->arena)))
        return true;

    struct arena *home = arena_new();
    struct table *found = ARENA_NEW(home, struct table);
    if (!find_table(caller, name, home, found, err)) {
        cache_forget(caller->recent->tables, key);
        arena_free(home);
        return false;
    }
    cache_put(caller->recent->tables, key, found, home, caller->arena);
    *table = found;
    return true;
}

bool access_open_new_table(struct caller *caller, const struct table_name *name,
                           const struct schema *schema, const struct table **table,
                           struct error *err)
{
    struct table *found = ARENA_NEW(caller->arena, struct table);

    caller_note_table(caller, name->text);
    found->schema = schema;
    *table = found;
    return find_table(caller, name, caller->arena, found, err);
}

bool access_require(struct caller *caller, const struct table *table, unsigned needed,
                    struct error *err)
{
    return (table->privileges & needed) == needed ||
           privileges_require(table->privileges, needed,
                              arena_printf(caller->arena, "the table \"%s\"", table->name), err);
}

static void note_opened(struct caller *caller, const struct table *table)
{
    for (size_t i = 0; i < caller->opened_count; i++)
        if (caller->opened[i].id == table->id)
            return;
    *ARENA_PUSH(caller->arena, caller->opened, caller->opened_count) =
        (struct opened_table){table->id, table->stamp};
}

bool access_open_table(struct caller *caller, const struct table_name *name, unsigned needed,
                       const struct table **table, struct error *err)
{
    if (caller->recent)
        caller_note_table(caller, name->text);
    if (!(caller->recent ? recall_table(caller, name, table, err)
                         : access_open_new_table(caller, name, NULL, table, err)))
        return false;
    note_opened(caller, *table);
    return access_require(caller, *table, needed, err);
}

bool access_lock_table(struct caller *caller, const struct table_name *name,
                       const struct table **table, struct error *err)
{
    const struct table *before;

    if (!access_open_table(caller, name, PRIVILEGE_ADMIN, &before, err) ||
        !caller_check_not_replaced(caller, err))
        return false;
    if (!db_query(&caller->db, "SELECT pg_advisory_xact_lock(table_locks(), $1)",
                  PARAMS(param_integer(before->id)), NULL, err))
        return false;
    if (!access_open_table(caller, name, PRIVILEGE_ADMIN, table, err))
        return false;
    return (*table)->id == before->id || fail(err, ERR_STALE, "another table took the name");
}

bool access_open_dropped_table(struct caller *caller, const struct table_name *name,
                               int64_t dropped_in, unsigned needed, const struct table **table,
                               struct error *err)
{
    struct table *found = ARENA_NEW(caller->arena, struct table);
    struct row row;

    caller_note_table(caller, name->text);
    *table = found;
    if (!db_query(&caller->db, "SELECT * FROM open_dropped_table($1, $2, $3, $4, $5)",
                  PARAMS(param_integer(caller->principal->id),
                         param_integer(caller->principal->revision), param_text(name->space.key),
                         param_text(name->table.key),
                         param_if(dropped_in > 0, param_bigint(dropped_in))),
                  &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_NOT_FOUND, "no table \"%s\" was dropped%s", name->text,
                    dropped_in ? " at that version" : "");
    if (!read_table(caller, &row, caller->arena, found, err))
        return false;
    note_opened(caller, found);
    return access_require(caller, found, needed, err);
}

static bool confirm(struct caller *caller, struct opened_table table, struct error *err)
{
    struct row row;

    return db_query_row(&caller->db, "SELECT (SELECT * FROM current_stamp($1, $2))",
                        PARAMS(param_integer(caller->principal->id), param_integer(table.id)), &row,
                        err) &&
           (row_bigint(&row) == table.stamp ||
            fail(err, ERR_STALE, "the table or its access keeps changing; try again"));
}

bool access_open_namesakes(struct caller *caller, const struct table_name *name,
                           struct namesake **tables, size_t *count, struct error *err)
{
    struct row rows;

    caller_note_table(caller, name->text);
    if (!db_query(&caller->db,
                  "SELECT dropped_in, is_purged, (opened).* FROM dropped_namesakes($1, $2, $3, $4)"
                  " ORDER BY dropped_in DESC",
                  PARAMS(param_integer(caller->principal->id),
                         param_integer(caller->principal->revision), param_text(name->space.key),
                         param_text(name->table.key)),
                  &rows, err))
        return false;
    *count = row_count(&rows);
    *tables = ARENA_ARRAY(caller->arena, struct namesake, *count);
    for (struct namesake *each = *tables; row_next(&rows); each++) {
        each->dropped_in = row_bigint(&rows);
        each->is_purged = row_boolean(&rows);
        if (!read_table(caller, &rows, caller->arena, &each->table, err))
            return false;
    }
    return true;
}

bool access_confirm(struct caller *caller, const struct table *table, struct error *err)
{
    return confirm(caller, (struct opened_table){table->id, table->stamp}, err);
}

bool access_confirm_opened(struct caller *caller, struct error *err)
{
    for (size_t i = 0; i < caller->opened_count; i++)
        if (!confirm(caller, caller->opened[i], err))
            return false;
    return true;
}
