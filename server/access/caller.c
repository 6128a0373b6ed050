#include "access/caller.h"

#include "base/crypto.h"

bool principal_read(struct arena *arena, struct row *row, struct principal *principal,
                    struct error *err)
{
    principal->id = row_integer(row);
    principal->revision = row_integer(row);
    principal->name = arena_strdup(arena, row_text(row));
    if (!json_parse(arena, row_bytea(row), &principal->roles, err) ||
        !json_parse(arena, row_bytea(row), &principal->attributes, err))
        return false;
    principal->created_at = row_time(row);
    return true;
}

static bool look_up(struct caller *caller, struct digest digest, struct arena *home,
                    struct error *err)
{
    struct principal *principal = ARENA_NEW(home, struct principal);
    struct row row;

    if (!db_query(&caller->db,
                  "SELECT " PRINCIPAL_COLUMNS " FROM principals"
                  " WHERE id = (SELECT principal_id FROM tokens WHERE digest = $1)",
                  PARAMS(param_bytea(BYTES_OF(digest))), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_UNAUTHENTICATED, "the token is not valid");
    if (!principal_read(home, &row, principal, err))
        return false;
    caller->principal = principal;
    return true;
}

bool caller_authenticate(struct caller *caller, const char *token, struct error *err)
{
    struct digest digest = digest_of(bytes_of_text(token));

    caller->principal = caller->optimistic
                            ? cache_get(caller->recent->principals, BYTES_OF(digest), caller->arena)
                            : NULL;
    if (caller->principal)
        return true;
    if (!caller->recent)
        return look_up(caller, digest, caller->arena, err);

    struct arena *home = arena_new();
    if (!look_up(caller, digest, home, err)) {
        cache_forget(caller->recent->principals, BYTES_OF(digest));
        arena_free(home);
        return false;
    }
    cache_put(caller->recent->principals, BYTES_OF(digest), caller->principal, home, caller->arena);
    return true;
}
