#include "store/sigv4.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

const char *sigv4_escape(struct arena *arena, const char *text, const char *kept)
{
    struct buf escaped = {.arena = arena};

    for (const uint8_t *c = (const uint8_t *)text; *c; c++)
        if (isalnum(*c) || strchr("-._~", *c) || strchr(kept, *c))
            buf_byte(&escaped, *c);
        else
            buf_printf(&escaped, "%%%02X", *c);
    return buf_string(&escaped);
}

struct sigv4 sigv4_begin(struct arena *arena, const struct credentials *credentials,
                         const char *region, int64_t now, int64_t seconds)
{
    struct buf query = {.arena = arena};
    char time[sizeof("20130524T000000Z")];

    strftime(time, sizeof(time), "%Y%m%dT%H%M%SZ",
             gmtime_r(&(time_t){now / SECOND}, &(struct tm){0}));

    const char *const steps[] = {arena_copy(arena, time, 8), region, "s3", "aws4_request"};
    struct sigv4 signer = {arena_strdup(arena, time), arena_printf(arena, "%s/%s/%s/%s", steps[0],
                                                                   steps[1], steps[2], steps[3])};
    struct bytes key = bytes_of_text(arena_printf(arena, "AWS4%s", credentials->secret));
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        signer.key = digest_keyed(key, bytes_of_text(steps[i]));
        key = BYTES_OF(signer.key);
    }

    buf_printf(&query,
               "X-Amz-Algorithm=" ALGORITHM "&X-Amz-Credential=%s%%2F%s&X-Amz-Date=%s"
               "&X-Amz-Expires=%" PRId64,
               sigv4_escape(arena, credentials->id, ""), sigv4_escape(arena, signer.scope, ""),
               time, seconds);
    if (credentials->token)
        buf_printf(&query, "&X-Amz-Security-Token=%s", sigv4_escape(arena, credentials->token, ""));
    signer.query = buf_string(&query);
    return signer;
}

struct digest sigv4_sign(const struct sigv4 *signer, struct arena *arena,
                         struct bytes canonical_request)
{
    struct digest digest = digest_of(canonical_request);
    struct buf text = {.arena = arena};

    buf_printf(&text, ALGORITHM "\n%s\n%s\n", signer->time, signer->scope);
    buf_hex(&text, BYTES_OF(digest));
    return digest_keyed(BYTES_OF(signer->key), buf_bytes(&text));
}

void sigv4_presign(const struct sigv4 *signer, struct sigv4_request request, struct buf *out)
{
    struct arena *scratch = arena_new();
    const char *query = arena_printf(scratch, "%s&X-Amz-SignedHeaders=host%s%s%s", signer->query,
                                     request.writes_once ? "%3Bif-none-match" : "",
                                     request.query ? "&" : "", request.query ? request.query : "");
    const char *canonical =
        arena_printf(scratch, "%s\n%s\n%s\nhost:%s\n%s\nUNSIGNED-PAYLOAD", request.method,
                     request.path, query, strstr(request.origin, "://") + strlen("://"),
                     request.writes_once ? "if-none-match:*\n\nhost;if-none-match" : "\nhost");
    struct digest signature = sigv4_sign(signer, scratch, bytes_of_text(canonical));

    buf_printf(out, "%s%s?%s&X-Amz-Signature=", request.origin, request.path, query);
    buf_hex(out, BYTES_OF(signature));
    arena_free(scratch);
}
