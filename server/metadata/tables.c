#include "metadata/tables.h"

const struct db_column option_columns[] = {
    COLUMN(struct table_options, verify_rows, BOOLEAN),
    COLUMN(struct table_options, inline_limit, BIGINT),
    COLUMN(struct table_options, retention, BIGINT),
    COLUMN(struct table_options, file_size, BIGINT),
    END_OF_COLUMNS,
};

static const struct db_column table_columns[] = {
    COLUMN(struct table, id, INTEGER),
    COLUMN(struct table, namespace_id, INTEGER),
    COLUMN(struct table, revision, INTEGER),
    COLUMN(struct table, name, TEXT),
    COLUMNS_OF(struct table, lineage, forked_lineage_columns),
    COLUMN(struct table, schema_version, INTEGER),
    COLUMNS_OF(struct table, options, option_columns),
    COLUMN(struct table, row_security, BOOLEAN),
    OPTIONAL_COLUMN(struct table, inline_bytes, BIGINT),
    COLUMN(struct table, created_at, TIME),
    OPTIONAL_COLUMN(struct table, dropped_in, BIGINT),
    COLUMN(struct table, is_purged, BOOLEAN),
    OPTIONAL_COLUMN(struct table, made_on, INTEGER),
    COLUMN(struct table, main_verifies, BOOLEAN),
    COLUMN(struct table, is_governed, BOOLEAN),
    COLUMN(struct table, last_column_id, INTEGER),
    COLUMN(struct table, privileges, BITS),
    OPTIONAL_COLUMN(struct table, rules, TEXT),
    OPTIONAL_COLUMN(struct table, masks, TEXT),
    COLUMN(struct table, stamp, BIGINT),
    END_OF_COLUMNS,
};

/*
 * One statement, so that the rules and masks are of the same moment as the stamp that stands for
 * them.
 */
#define SELECT_TABLES                                                                              \
    "SELECT t.id, t.namespace_id, t.revision, n.name || '.' || t.name AS name,"                    \
    " t.lineage_id, t.id AS relation_id, t.file_set_id, " FORK_COLUMNS ", t.schema_version,"       \
    " t.verify_rows, t.inline_limit, t.retention, t.file_size,"                                    \
    " t.row_security OR n.row_security AS row_security,"                                           \
    " (SELECT CASE WHEN t.family_id IS NULL THEN inline_bytes"                                     \
    "  ELSE greatest(inline_bytes - inherited_inline(t.lineage_id), 0) END AS inline_bytes"        \
    "  FROM head(t.lineage_id)),"                                                                  \
    " t.branch_id IS NOT NULL AND t.made_on IS NULL AND (SELECT verify_rows FROM lineages"         \
    "  WHERE relation_id = t.id AND branch_id IS NULL) AS main_verifies,"                          \
    " t.governed_by IS NOT NULL AS is_governed,"                                                   \
    " t.created_at, t.dropped_in, t.is_purged, t.made_on, held AS privileges,"                     \
    " (SELECT last_column_id FROM file_sets WHERE id = coalesce(family_id, t.file_set_id)),"       \
    " CASE WHEN may_have_policies(t.row_security, n.revision)"                                     \
    " THEN policies_for($principal, t.id) END AS rules,"                                           \
    " (SELECT * FROM masks_for($principal, t.id)) AS masks,"                                       \
    " access_stamp($principal_revision, n.revision, t.revision, held) AS stamp"
#define TABLES_NAMED                                                                               \
    SELECT_TABLES                                                                                  \
    " FROM namespaces n, tables t, privileges($principal, n.id, t.id) held"                        \
    " WHERE n.key = $namespace_key AND t.namespace_id = n.id AND t.key = $key AND held <> 0"

#define ARG_NAME(name)                                                                             \
    arg_text("namespace_key", (name)->space.key), arg_text("key", (name)->table.key)
#define ARG_PRINCIPAL(principal)                                                                   \
    arg_integer("principal", (principal)->id),                                                     \
        arg_integer("principal_revision", (principal)->revision)

PLAIN_READ(find_table, struct table, table_columns,
           TABLES_NAMED " AND n.dropped_at IS NULL AND t.dropped_at IS NULL");

bool meta_find_table(struct db *db, struct arena *arena, const struct principal *principal,
                     const struct table_name *name, struct table *table, bool *found,
                     struct error *err)
{
    return DB_FIND(db, find_table, ARGS(ARG_PRINCIPAL(principal), ARG_NAME(name)), arena, table,
                   found, err);
}

QUERY(find_lineage_table, struct table, table_columns,
      SELECT_TABLES
      " FROM lineage_tables t,"
      " LATERAL (SELECT * FROM namespaces WHERE id = t.namespace_id OFFSET 0) n,"
      " privileges($principal, n.id, t.id) held WHERE t.lineage_id = $lineage AND held <> 0");

bool meta_find_lineage_table(struct db *db, struct arena *arena, const struct principal *principal,
                             int32_t lineage, struct table *table, bool *found, struct error *err)
{
    return DB_FIND(db, find_lineage_table,
                   ARGS(ARG_PRINCIPAL(principal), arg_integer("lineage", lineage)), arena, table,
                   found, err);
}

QUERY(find_dropped_tables, struct table, table_columns,
      TABLES_NAMED
      " AND t.dropped_at IS NOT NULL AND t.made_on IS NULL ORDER BY t.dropped_in DESC");

bool meta_find_dropped_tables(struct db *db, struct arena *arena, const struct principal *principal,
                              const struct table_name *name, struct table **tables, size_t *count,
                              struct error *err)
{
    return DB_ALL(db, find_dropped_tables, ARGS(ARG_PRINCIPAL(principal), ARG_NAME(name)), arena,
                  tables, count, err);
}

STATEMENT(await_name,
          "SELECT pg_advisory_xact_lock_shared(name_locks(), name_lock($namespace_key, $key))");

bool meta_await_name(struct db *db, const struct table_name *name, struct error *err)
{
    return db_run(db, &await_name, ARGS(ARG_NAME(name)), err);
}

VALUE_QUERY(current_stamp, BIGINT,
            "SELECT coalesce((SELECT * FROM current_stamp($principal, $relation)), 0)");

bool meta_current_stamp(struct db *db, int32_t principal, int32_t relation, int64_t *stamp,
                        struct error *err)
{
    return DB_ONE(db, current_stamp,
                  ARGS(arg_integer("principal", principal), arg_integer("relation", relation)),
                  NULL, stamp, err);
}

STATEMENT(lock_relation, "SELECT lock_relation($relation)");

bool meta_lock_relation(struct db *db, int32_t relation, struct error *err)
{
    return db_run(db, &lock_relation, ARGS(arg_integer("relation", relation)), err);
}

static const struct db_column move_columns[] = {
    COLUMN(struct move_effects, lifts_rules, BOOLEAN),
    COLUMN(struct move_effects, brings_bypass, BOOLEAN),
    END_OF_COLUMNS,
};

QUERY(foresee_move, struct move_effects, move_columns,
      "SELECT move_lifts_policies($table, $namespace) OR move_lifts_masks($table, $namespace)"
      " AS lifts_rules, EXISTS (SELECT FROM live_grants WHERE scope_id = $table"
      " AND privileges & privilege_bypass_policies() <> 0) AS brings_bypass");

bool meta_foresee_move(struct db *db, int32_t table, int32_t space, struct move_effects *effects,
                       struct error *err)
{
    return DB_ONE(db, foresee_move,
                  ARGS(arg_integer("table", table), arg_integer("namespace", space)), NULL, effects,
                  err);
}

static const struct db_column listed_columns[] = {
    COLUMN(struct listed_table, name, TEXT),
    COLUMN(struct listed_table, sort_key, TEXT),
    END_OF_COLUMNS,
};

QUERY(list_tables, struct listed_table, listed_columns,
      "SELECT * FROM list_tables($principal, $namespace, $after, $limit)");

QUERY(list_tables_on, struct listed_table, listed_columns,
      "SELECT * FROM list_tables_on($branch, $principal, $namespace, $after, $limit)");

bool meta_list_tables(struct db *db, struct arena *arena, int32_t principal, int32_t space,
                      int32_t branch, struct page *page, struct listed_table **tables,
                      struct error *err)
{
    const struct db_arg *args =
        ARGS(arg_integer("principal", principal), arg_integer("namespace", space),
             arg_integer("branch", branch), ARG_PAGE(page));

    return branch ? DB_PAGE(db, list_tables_on, args, arena, page, tables, err)
                  : DB_PAGE(db, list_tables, args, arena, page, tables, err);
}

static const struct db_column dropped_columns[] = {
    COLUMN(struct listed_table, name, TEXT),
    COLUMN(struct listed_table, sort_key, TEXT),
    COLUMN(struct listed_table, version, BIGINT),
    COLUMN(struct listed_table, dropped_at, TIME),
    END_OF_COLUMNS,
};

QUERY(list_dropped_tables, struct listed_table, dropped_columns,
      "SELECT * FROM list_dropped_tables($principal, $namespace, $after, $limit)");

bool meta_list_dropped_tables(struct db *db, struct arena *arena, int32_t principal, int32_t space,
                              struct page *page, struct listed_table **tables, struct error *err)
{
    const struct db_arg *args =
        ARGS(arg_integer("principal", principal), arg_integer("namespace", space), ARG_PAGE(page));

    return DB_PAGE(db, list_dropped_tables, args, arena, page, tables, err);
}

#define ARG_DEFINITION(definition)                                                                 \
    ARG_RECORD("options", option_columns, &(definition)->options),                                 \
        arg_json("schema", (definition)->schema),                                                  \
        arg_integer("last_column_id", (definition)->last_column_id)
#define ARG_TABLE(table)                                                                           \
    arg_integer("table", (table)->id), arg_integer("revision", (table)->revision)
#define ARG_NEW_NAME(space, name)                                                                  \
    arg_integer("namespace", space), arg_text("name", (name).text), arg_text("key", (name).key)

STATEMENT(
    create_table,
    "SELECT create_table(by_principal => $principal, in_namespace => $namespace,"
    " new_name => $name, new_key => $key, has_row_security => $row_security,"
    " options => $options, new_definition => $schema, new_last_column_id => $last_column_id)");

STATEMENT(
    create_table_on,
    "SELECT create_table_on(of_branch => $branch, by_principal => $principal,"
    " new_name => $name, new_key => $key, has_row_security => $row_security,"
    " options => $options, new_definition => $schema, new_last_column_id => $last_column_id)");

bool meta_create_table(struct db *db, int32_t principal, int32_t space, int32_t branch,
                       struct name name, bool row_security,
                       const struct table_definition *definition, struct error *err)
{
    return db_run(db, branch ? &create_table_on : &create_table,
                  ARGS(arg_integer("branch", branch), arg_integer("principal", principal),
                       ARG_NEW_NAME(space, name), arg_boolean("row_security", row_security),
                       ARG_DEFINITION(definition)),
                  err);
}

STATEMENT(
    rename_table,
    "SELECT rename_table(by_principal => $principal, of_table => $table,"
    " seen_revision => $revision, to_namespace => $namespace, new_name => $name, new_key => $key)");

STATEMENT(rename_table_on,
          "SELECT rename_table_on(of_branch => $branch, by_principal => $principal,"
          " of_table => $table, seen_revision => $revision, new_name => $name, new_key => $key)");

bool meta_rename_table(struct db *db, int32_t principal, const struct table *table, int32_t space,
                       struct name to, struct error *err)
{
    return db_run(db, table->made_on ? &rename_table_on : &rename_table,
                  ARGS(arg_integer("branch", table->made_on), arg_integer("principal", principal),
                       ARG_TABLE(table), ARG_NEW_NAME(space, to)),
                  err);
}

VALUE_QUERY(drop_table, BIGINT, "SELECT drop_table($principal, $table, $revision)");
VALUE_QUERY(drop_table_on, BIGINT,
            "SELECT drop_table_on($branch, $principal, $table, $lineage_id)");

bool meta_drop_table(struct db *db, int32_t principal, const struct table *table, int64_t *version,
                     struct error *err)
{
    int32_t branch = table->lineage.fork.branch_id;
    const struct db_arg *args =
        ARGS(arg_integer("principal", principal), arg_integer("branch", branch), ARG_TABLE(table),
             ARG_LINEAGE(table->lineage));

    return branch ? DB_ONE(db, drop_table_on, args, NULL, version, err)
                  : DB_ONE(db, drop_table, args, NULL, version, err);
}

VALUE_QUERY(request_purge, BIGINT, "SELECT request_purge($principal, $table, $revision)");

bool meta_purge_table(struct db *db, int32_t principal, const struct table *table, int64_t *version,
                      struct error *err)
{
    return DB_ONE(db, request_purge, ARGS(arg_integer("principal", principal), ARG_TABLE(table)),
                  NULL, version, err);
}

STATEMENT(claim_name, "SELECT claim_name($namespace, $name, $key, $table)");

bool meta_claim_name(struct db *db, const struct table *table, struct name name, struct error *err)
{
    return db_run(db, &claim_name, ARGS(ARG_TABLE(table), ARG_NEW_NAME(table->namespace_id, name)),
                  err);
}

STATEMENT(record_undrop, "SELECT record_undrop($table, $namespace, $name, $key)");

bool meta_record_undrop(struct db *db, const struct table *table, struct name name,
                        struct error *err)
{
    return db_run(db, &record_undrop,
                  ARGS(ARG_TABLE(table), ARG_NEW_NAME(table->namespace_id, name)), err);
}

STATEMENT(claim_column_ids, "SELECT claim_column_ids($family, $seen, $last)");

bool meta_claim_column_ids(struct db *db, struct lineage lineage, int32_t seen, int32_t last,
                           struct error *err)
{
    return db_run(db, &claim_column_ids,
                  ARGS(arg_integer("family", lineage_family(lineage)), arg_integer("seen", seen),
                       arg_integer("last", last)),
                  err);
}

STATEMENT(
    record_definition,
    "SELECT record_definition(of_lineage => $lineage_id, at_version => $version,"
    " options => $options, new_definition => $schema, new_last_column_id => $last_column_id)");

bool meta_record_definition(struct db *db, struct lineage lineage, int64_t version,
                            const struct table_definition *definition, struct error *err)
{
    return db_run(
        db, &record_definition,
        ARGS(ARG_LINEAGE(lineage), arg_integer("version", version), ARG_DEFINITION(definition)),
        err);
}
