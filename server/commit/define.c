#include "commit/define.h"

#include <string.h>

bool define_namespace(struct caller *caller, struct name name, struct error *err)
{
    return access_open_catalog(caller, PRIVILEGE_CREATE, err) &&
           db_query(&caller->db, "SELECT create_namespace($1, $2)",
                    PARAMS(param_text(name.text), param_text(name.key)), NULL, err);
}

bool rename_namespace(struct caller *caller, struct name from, struct name to, struct error *err)
{
    struct namespace_info space;

    return access_open_namespace(caller, from, PRIVILEGE_ALTER, &space, err) &&
           access_open_catalog(caller, PRIVILEGE_CREATE, err) &&
           db_query(&caller->db, "SELECT rename_namespace($1, $2, $3)",
                    PARAMS(param_integer(space.id), param_text(to.text), param_text(to.key)), NULL,
                    err);
}

bool drop_namespace(struct caller *caller, struct name name, struct error *err)
{
    struct namespace_info space;

    return access_open_namespace(caller, name, PRIVILEGE_ALTER, &space, err) &&
           db_query(&caller->db, "SELECT drop_namespace($1)", PARAMS(param_integer(space.id)), NULL,
                    err);
}

bool verify_option_read(const char *verify, struct table_options *options, struct error *err)
{
    if (!verify)
        return true;
    options->verify_rows = strcmp(verify, "full") == 0;
    return options->verify_rows || strcmp(verify, "footer") == 0 ||
           fail(err, ERR_INVALID_REQUEST, "\"verify\" must be \"footer\" or \"full\"");
}

bool define_table(struct caller *caller, const struct table_spec *spec, const struct table **table,
                  struct error *err)
{
    json_t *definition = json_keep(caller->arena, schema_definition(caller->arena, &spec->schema));
    struct namespace_info space;

    return access_open_namespace(caller, spec->name.space, PRIVILEGE_CREATE, &space, err) &&
           db_query(
               &caller->db, "SELECT create_table($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
               PARAMS(param_integer(caller->principal->id), param_integer(space.id),
                      param_text(spec->name.table.text), param_text(spec->name.table.key),
                      param_json(caller->arena, definition),
                      param_integer(spec->schema.last_column_id), param_boolean(spec->row_security),
                      param_boolean(spec->options.verify_rows),
                      param_bigint(spec->options.inline_limit),
                      param_bigint(spec->options.retention), param_bigint(spec->options.file_size)),
               NULL, err) &&
           access_open_new_table(caller, &spec->name, &spec->schema, table, err);
}

/* A move puts the table under another namespace's grants, which is as good as granting them. */
bool table_check_home(struct caller *caller, const struct table *table,
                      const struct table_name *name, struct namespace_info *space,
                      struct error *err)
{
    return access_open_namespace(caller, name->space, PRIVILEGE_CREATE, space, err) &&
           (space->id == table->namespace_id ||
            privileges_require(table->privileges, PRIVILEGE_ADMIN,
                               "a table that is to change namespace", err));
}

bool rename_table(struct caller *caller, const struct table_name *from, const struct table_name *to,
                  const struct table **table, struct error *err)
{
    const struct table *old;
    struct namespace_info space;

    return access_open_table(caller, from, PRIVILEGE_ALTER, &old, err) &&
           table_check_home(caller, old, to, &space, err) &&
           db_query(&caller->db, "SELECT rename_table($1, $2, $3, $4, $5, $6)",
                    PARAMS(param_integer(caller->principal->id), param_integer(old->id),
                           param_integer(old->revision), param_integer(space.id),
                           param_text(to->table.text), param_text(to->table.key)),
                    NULL, err) &&
           access_open_table(caller, to, PRIVILEGE_ANY, table, err);
}

/* `sql` is a constant, which takes the principal, the table and its revision, and gives a version.
 */
static bool end_table(struct caller *caller, const char *sql, const struct table *table,
                      int64_t *version, struct error *err)
{
    struct row row;

    if (!db_query_row(&caller->db, sql,
                      PARAMS(param_integer(caller->principal->id), param_integer(table->id),
                             param_integer(table->revision)),
                      &row, err))
        return false;
    *version = row_bigint(&row);
    return true;
}

bool drop_table(struct caller *caller, const struct table_name *name, int64_t *version,
                struct error *err)
{
    const struct table *table;

    return access_open_table(caller, name, PRIVILEGE_ALTER, &table, err) &&
           end_table(caller, "SELECT drop_table($1, $2, $3)", table, version, err);
}

bool purge_table(struct caller *caller, const struct table_name *name, int64_t dropped_in,
                 int64_t *version, struct error *err)
{
    const struct table *table;

    return access_open_dropped_table(caller, name, dropped_in, PRIVILEGE_ADMIN, &table, err) &&
           end_table(caller, "SELECT request_purge($1, $2, $3)", table, version, err);
}
