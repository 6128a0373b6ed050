#include "metadata/grants.h"

VALUE_QUERY(catalog_privileges, BITS, "SELECT privileges($principal, 0, 0)");

bool meta_catalog_privileges(struct db *db, int32_t principal, unsigned *privileges,
                             struct error *err)
{
    return DB_ONE(db, catalog_privileges, ARGS(arg_integer("principal", principal)), NULL,
                  privileges, err);
}

VALUE_QUERY(change_grant, BITS,
            "SELECT change_grant(scope => $scope, role_name => $role, key => $key, given => "
            "$given, taken => $taken)");

bool meta_change_grant(struct db *db, int32_t scope, struct name role, unsigned given,
                       unsigned taken, unsigned *held, struct error *err)
{
    return DB_ONE(db, change_grant,
                  ARGS(arg_integer("scope", scope), arg_text("role", role.text),
                       arg_text("key", role.key), arg_integer("given", given),
                       arg_integer("taken", taken)),
                  NULL, held, err);
}

static const struct db_column grant_columns[] = {
    COLUMN(struct grant, role, TEXT),
    COLUMN_AS("scope", struct grant, on, TEXT),
    COLUMN(struct grant, privileges, BITS),
    COLUMN(struct grant, sort_key, TEXT),
    END_OF_COLUMNS,
};

QUERY(list_grants, struct grant, grant_columns,
      "SELECT role, coalesce(scope, '" CATALOG_NAME "') AS scope, privileges, sort_key"
      " FROM list_grants($scope, $role_key, $after, $limit)");

bool meta_list_grants(struct db *db, struct arena *arena, const int32_t *scope,
                      const char *role_key, struct page *page, struct grant **grants,
                      struct error *err)
{
    const struct db_arg *args =
        ARGS(arg_if(scope != NULL, arg_integer("scope", scope ? *scope : 0)),
             arg_text("role_key", role_key), ARG_PAGE(page));

    return DB_PAGE(db, list_grants, args, arena, page, grants, err);
}
