#include "access/grants.h"

#include <string.h>

#include "access/roles.h"
#include "access/scope.h"

/* Replaces `*on` with the name in its stored case. */
static bool open_scope(struct caller *caller, const char **on, int32_t *id, struct error *err)
{
    const struct table *table;
    struct namespace_info space;
    struct table_name name;

    *id = 0;
    if (strcmp(*on, CATALOG_NAME) == 0)
        return access_open_catalog(caller, PRIVILEGE_ADMIN, err);
    if (strchr(*on, '.')) {
        if (!table_name_parse(caller->arena, *on, &name, err) ||
            !access_open_table(caller, &name, PRIVILEGE_ADMIN, &table, err))
            return false;
        *on = table->name;
        *id = table->id;
        return true;
    }
    if (!namespace_name_parse(caller->arena, *on, &name.space, err) ||
        !access_open_namespace(caller, name.space, PRIVILEGE_ADMIN, &space, err))
        return false;
    *on = space.name;
    *id = space.id;
    return true;
}

static bool change(struct caller *caller, struct grant *grant, unsigned given, unsigned taken,
                   struct error *err)
{
    struct role role;
    struct row row;
    int32_t scope;

    if (!open_scope(caller, &grant->on, &scope, err) || !caller_check_not_replaced(caller, err) ||
        !role_parse(caller->arena, grant->role, &role, err) ||
        !db_query_row(&caller->db, "SELECT change_grant($1, $2, $3, $4, $5)",
                      PARAMS(param_integer(scope), param_text(role.text),
                             param_text(role.exact_key), param_integer((int32_t)given),
                             param_integer((int32_t)taken)),
                      &row, err))
        return false;
    grant->privileges = (unsigned)row_integer(&row);
    return true;
}

bool grants_give(struct caller *caller, struct grant *grant, struct error *err)
{
    if (grant->privileges & PRIVILEGE_IMPERSONATE && strcmp(grant->on, CATALOG_NAME) != 0)
        return fail(err, ERR_INVALID_REQUEST,
                    "impersonate is granted on \"" CATALOG_NAME "\" alone");
    return change(caller, grant, grant->privileges, 0, err);
}

bool grants_revoke(struct caller *caller, struct grant *grant, struct error *err)
{
    return change(caller, grant, 0, grant->privileges, err);
}

bool grants_list(struct caller *caller, const char *on, const char *role_text, struct page *page,
                 struct grant **grants, struct error *err)
{
    const char *within = on ? on : CATALOG_NAME;
    struct role role = {0};
    struct row rows;
    int32_t scope;

    if (!open_scope(caller, &within, &scope, err) ||
        (role_text && !role_parse(caller->arena, role_text, &role, err)) ||
        !db_query(&caller->db, "SELECT * FROM list_grants($1, $2, $3, $4)",
                  PARAMS(param_if(on != NULL, param_integer(scope)), param_text(role.exact_key),
                         param_text(page->after), page_limit(page)),
                  &rows, err))
        return false;
    *grants = ARENA_ARRAY(caller->arena, struct grant, row_count(&rows));
    for (struct grant *grant = *grants; page_next(page, &rows); grant++) {
        grant->role = row_text(&rows);
        grant->on = row_text(&rows);
        grant->privileges = (unsigned)row_integer(&rows);
    }
    return true;
}
