/* Tokens, and the key that seals URLs. */
#include "api/handlers.h"

#include "access/principals.h"
#include "access/tokens.h"

static json_t *render(const struct request *req, const struct token_record *token)
{
    return json_pack("{s:s, s:s?, s:o, s:o?}", "id", token->id, "name", token->name, "created_at",
                     render_time(req, token->created_at), "expires_at",
                     render_time_if_set(req, token->expires_at));
}

static bool open_owner(struct request *req, int32_t *id, struct error *err)
{
    return principals_open_token_owner(&req->caller, request_param(req, "principal"), id, err);
}

bool api_create_token(struct request *req, struct error *err)
{
    struct token_record token = {0};
    struct principal owner;
    const char *secret;
    int64_t ttl = 0;

    if (!caller_check_not_replaced(&req->caller, err))
        return false;
    if (!request_read(req,
                      MEMBERS({"name", .string = &token.name},
                              {"ttl", .integer = &ttl, .min = 1, .max = TOKEN_MAX_SECONDS}),
                      err))
        return false;
    if (!principals_find(&req->caller, request_param(req, "principal"), &owner, err))
        return false;
    if (!principal_check_own(owner.name, err))
        return false;
    if (!tokens_create(&req->caller.db, req->arena, owner.id, ttl, &token, &secret, err))
        return false;
    req->new_token = arena_strdup(req->arena, secret);
    return reply_json(req, render(req, &token));
}

bool api_rotate_token(struct request *req, struct error *err)
{
    struct token_record token;
    const char *secret;
    int64_t grace = 0;
    int32_t owner;

    if (!open_owner(req, &owner, err))
        return false;
    if (!request_read(req, MEMBERS({"grace", .integer = &grace, .max = TOKEN_MAX_SECONDS}), err))
        return false;
    if (!tokens_rotate(&req->caller.db, req->arena, owner, request_param(req, "id"), grace, &token,
                       &secret, err))
        return false;
    req->new_token = arena_strdup(req->arena, secret);
    return reply_json(req, render(req, &token));
}

bool api_revoke_token(struct request *req, struct error *err)
{
    int32_t owner;

    if (!open_owner(req, &owner, err))
        return false;
    if (!request_read(req, NO_MEMBERS, err))
        return false;
    if (!tokens_revoke(&req->caller.db, req->arena, owner, request_param(req, "id"), err))
        return false;
    return reply_json(req, json_object());
}

bool api_list_tokens(struct request *req, struct error *err)
{
    struct token_record *tokens;
    int32_t owner;
    size_t count;

    if (!open_owner(req, &owner, err))
        return false;
    if (!tokens_list(&req->caller.db, req->arena, owner, &tokens, &count, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(items, render(req, &tokens[i]));
    return reply_json(req, json_pack("{s:o}", "tokens", items));
}

bool api_rotate_key(struct request *req, struct error *err)
{
    int64_t grace = DAY_SECONDS;
    struct rotation rotation;

    if (!access_open_catalog(&req->caller, PRIVILEGE_ADMIN, err))
        return false;
    if (!caller_check_not_replaced(&req->caller, err))
        return false;
    if (!request_read(req, MEMBERS({"grace", .integer = &grace, .max = DAY_SECONDS}), err))
        return false;
    if (!secrets_rotate(&req->caller.db, grace, &rotation, err))
        return false;
    return reply_json(req,
                      json_pack("{s:o, s:o}", "signs_from", render_time(req, rotation.signs_from),
                                "old_keys_end", render_time(req, rotation.old_keys_end)));
}
