#include "access/caller.h"

#include <assert.h>
#include <string.h>

#include "access/subjects.h"
#include "access/tokens.h"
#include "base/clock.h"

enum { MAX_NOTED_TABLES = 200 };

/* The token that a caller has presented. */
struct credential {
    struct digest digest;
    const struct identity *identity; /* NULL unless the token is an issuer's */
};

static bool find_by_token(struct db *db, struct digest digest, struct arena *home,
                          struct principal *principal, struct error *err)
{
    bool found;

    if (!meta_find_token_holder(db, home, digest, principal, &found, err))
        return false;
    return found || fail(err, ERR_UNAUTHENTICATED, "the token is not valid");
}

static bool has_expired(const struct principal *principal)
{
    return principal->token_expires_at && principal->token_expires_at <= clock_now();
}

static bool look_up(struct caller *caller, struct credential credential, struct arena *home,
                    struct error *err)
{
    struct principal *principal = ARENA_NEW(home, struct principal);

    bool is_found =
        credential.identity
            ? subject_admit(&caller->db, caller->arena, credential.identity, home, principal, err)
            : find_by_token(&caller->db, credential.digest, home, principal, err);
    if (!is_found)
        return false;
    if (has_expired(principal))
        return fail(err, ERR_UNAUTHENTICATED, "the token has expired");
    if (principal->is_disabled)
        return fail(err, ERR_UNAUTHENTICATED, "the principal has been disabled");
    caller->principal = principal;
    return true;
}

void caller_begin_optimism(struct caller *caller, const struct recent_access *recent)
{
    caller->recent = recent;
    caller->optimistic = true;
    caller->server = db_pool_server(caller->db.pool);
}

bool caller_end_optimism(struct caller *caller, struct error *err)
{
    if (caller->optimistic && caller->server != db_pool_server(caller->db.pool))
        return fail(err, ERR_STALE, "the database's server has changed");
    caller->optimistic = false;
    return true;
}

static struct bytes cache_key(const struct caller *caller, struct credential credential)
{
    struct buf key = {.arena = caller->arena};

    buf_add(&key, BYTES_OF(caller->server));
    buf_add(&key, BYTES_OF(credential.digest));
    return buf_bytes(&key);
}

static bool look_up_and_cache(struct caller *caller, struct credential credential,
                              struct error *err)
{
    struct cache *principals = caller->recent->principals;
    struct arena *home = arena_new();

    if (!look_up(caller, credential, home, err)) {
        cache_forget(principals, cache_key(caller, credential));
        arena_free(home);
        return false;
    }
    cache_put(principals, cache_key(caller, credential), caller->principal, home, caller->arena);
    return true;
}

bool caller_authenticate(struct caller *caller, struct oidc *oidc, const char *token,
                         struct error *err)
{
    struct credential credential = {digest_of(bytes_of_text(token))};
    struct identity identity;

    assert(caller->recent || !caller->optimistic);
    caller->principal = caller->actor = NULL;
    caller->is_admin_throughout = false;
    caller->opened = NULL;
    caller->opened_count = 0;
    if (oidc && !bytes_start_with(bytes_of_text(token), TOKEN_PREFIX)) {
        if (!oidc_identify(oidc, caller->arena, token, &identity, err))
            return false;
        credential.identity = &identity;
    }

    if (caller->optimistic) {
        const struct principal *cached =
            cache_get(caller->recent->principals, cache_key(caller, credential), caller->arena);

        if (cached && !has_expired(cached)) {
            caller->principal = cached;
            return true;
        }
    }
    return caller->recent ? look_up_and_cache(caller, credential, err)
                          : look_up(caller, credential, caller->arena, err);
}

int64_t caller_grace_end(const struct caller *caller)
{
    const struct principal *bearer = caller->actor ? caller->actor : caller->principal;

    return bearer && bearer->token_is_replaced ? bearer->token_expires_at : INT64_MAX;
}

bool caller_check_not_replaced(const struct caller *caller, struct error *err)
{
    if (caller_grace_end(caller) == INT64_MAX)
        return true;
    return fail(err, ERR_FORBIDDEN,
                "this token has been rotated already, so it cannot manage tokens or access; use "
                "its successor");
}

void caller_note_table(struct caller *caller, const char *name)
{
    for (size_t i = 0; i < caller->table_count; i++)
        if (strcmp(caller->tables[i], name) == 0)
            return;
    if (caller->table_count < MAX_NOTED_TABLES)
        *ARENA_PUSH(caller->arena, caller->tables, caller->table_count) = name;
}

bool caller_check_on_main(const struct caller *caller, const char *deed, struct error *err)
{
    return !caller->branch.key ||
           fail(err, ERR_INVALID_REQUEST, "you cannot %s on a branch; do it on main", deed);
}
