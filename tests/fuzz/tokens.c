/* All that a client hands back: URLs, ids, cursors, ranges, and an issuer's tokens and keys. */
#include <string.h>

#include "access/jwt.h"
#include "http/range.h"
#include "objects/upload.h"
#include "plan/ids.h"
#include "store/url.h"
#include "target.h"
#include "transaction/leases.h"

static const struct seal_keys keys = {{{{1}}, {{2}}}, 2};

/* Nobody without the key can make one, so none opens. */
static void open_forgeries(struct arena *arena, const char *text)
{
    const struct id_sealer sealer = {&keys, 1, 1};
    struct file_id ticket;
    struct url_grant grant;
    struct plan_cursor cursor;
    struct upload upload;
    struct error err;

    REQUIRE(!url_open(arena, &keys, text, URL_GET, &grant, &(struct bytes){0}, &err));
    REQUIRE(!upload_open(arena, &keys, 1, 1, text, &upload, &err));
    REQUIRE(!cursor_open(sealer, arena, text, &cursor, &err));
    REQUIRE(
        !file_id_open(sealer, arena, &(struct visibility){.is_total = true}, text, &ticket, &err));
}

static void seal_and_alter(struct arena *arena, struct bytes input)
{
    const struct seal_scope scope = {SEAL_LIST_CURSOR, 1, 1};
    struct buf token = {.arena = arena};
    struct bytes opened;

    seal(&keys, scope, input, &token);
    REQUIRE(unseal(arena, &keys, scope, buf_string(&token), &opened) && bytes_equal(opened, input));
    token.data[token.size - 1 - input.data[0] % token.size] ^= input.data[input.size - 1] | 1;
    REQUIRE(!unseal(arena, &keys, scope, buf_string(&token), &opened));
}

/* A token, and after a NUL the keys. Its claims are read even if no key has signed it. */
static void read_jwt(struct arena *arena, const char *text, struct bytes rest)
{
    const struct jwt_keys *issuers;
    struct error err;
    struct jwt jwt;
    json_t *claims;

    if (!jwt_parse(arena, text, &jwt, &err))
        return;
    if (jwt_keys_parse(arena, rest, &issuers, &err))
        jwt_is_signed_by(&jwt, issuers);
    if (jwt_claims(arena, &jwt, (struct jwt_rules){"i", "a", 1000 * SECOND}, &claims, &err))
        REQUIRE(json_is_number(json_object_get(claims, "exp")));
}

void fuzz_one(struct arena *arena, struct bytes input, const char *text)
{
    int64_t offset, size;
    struct lease_id lease;
    struct error err;

    open_forgeries(arena, text);
    if (input.size)
        seal_and_alter(arena, input);
    read_jwt(arena, text, bytes_skip(input, strlen(text) + 1));
    if (lease_id_parse(arena, text, &lease, &err))
        REQUIRE(strcasecmp(lease_id_text(arena, lease), text) == 0);
    if (http_range(text, 1000, &offset, &size) != RANGE_UNSATISFIABLE)
        REQUIRE(offset >= 0 && size > 0 && offset + size <= 1000);
}
