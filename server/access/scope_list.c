/* Namespaces, and the listings of what a caller can see. */
#include "access/scope.h"

#define VISIBLE_NAMESPACES                                                                         \
    "id, name, created_at, privileges($1, id, 0) FROM namespaces"                                  \
    " WHERE dropped_at IS NULL AND sees_namespace($1, id)"

static void read_namespace(struct row *row, struct namespace_info *space)
{
    space->id = row_integer(row);
    space->name = row_text(row);
    space->created_at = row_time(row);
    space->privileges = privileges_implied((unsigned)row_integer(row));
}

bool access_open_namespace(struct caller *caller, struct name name, unsigned needed,
                           struct namespace_info *space, struct error *err)
{
    struct row row;

    if (!db_query(&caller->db, "SELECT " VISIBLE_NAMESPACES " AND key = $2",
                  PARAMS(param_integer(caller->principal->id), param_text(name.key)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_NOT_FOUND, "there is no namespace \"%s\"", name.text);
    read_namespace(&row, space);
    return privileges_require(space->privileges, needed,
                              arena_printf(caller->arena, "the namespace \"%s\"", space->name),
                              err);
}

bool access_list_namespaces(struct caller *caller, struct page *page,
                            struct namespace_info **spaces, struct error *err)
{
    struct row rows;

    if (!db_query(
            &caller->db, "SELECT key, " VISIBLE_NAMESPACES " AND key > $2 ORDER BY key LIMIT $3",
            PARAMS(param_integer(caller->principal->id), param_text(page->after), page_limit(page)),
            &rows, err))
        return false;
    *spaces = ARENA_ARRAY(caller->arena, struct namespace_info, row_count(&rows));
    for (struct namespace_info *space = *spaces; page_next(page, &rows); space++)
        read_namespace(&rows, space);
    return true;
}

bool access_list_tables(struct caller *caller, int32_t space, struct page *page,
                        const char ***names, struct error *err)
{
    struct row rows;

    if (!db_query(&caller->db, "SELECT * FROM list_tables($1, $2, $3, $4)",
                  PARAMS(param_integer(caller->principal->id), param_integer(space),
                         param_text(page->after), page_limit(page)),
                  &rows, err))
        return false;
    *names = ARENA_ARRAY(caller->arena, const char *, row_count(&rows));
    for (const char **name = *names; page_next(page, &rows); name++)
        *name = row_text(&rows);
    return true;
}

bool access_list_dropped_tables(struct caller *caller, int32_t space, struct page *page,
                                struct dropped_table **tables, struct error *err)
{
    struct row rows;

    if (!db_query(&caller->db, "SELECT * FROM list_dropped_tables($1, $2, $3, $4)",
                  PARAMS(param_integer(caller->principal->id), param_integer(space),
                         param_text(page->after), page_limit(page)),
                  &rows, err))
        return false;
    *tables = ARENA_ARRAY(caller->arena, struct dropped_table, row_count(&rows));
    for (struct dropped_table *table = *tables; page_next(page, &rows); table++) {
        table->name = row_text(&rows);
        table->version = row_bigint(&rows);
        table->dropped_at = row_time(&rows);
    }
    return true;
}
