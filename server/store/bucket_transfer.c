/* One signed request to a bucket, and its reply, on libcurl. */
#include "store/bucket.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#define MAX_BODY (64 * MIB)

/* AWS advises repeating a small request after 2 seconds, and again after 4 more. */
#define QUICK_SILENCE (2 * SECOND)
#define USUAL_SILENCE (20 * SECOND)
#define SLOW_SILENCE (60 * SECOND)

enum { QUICK_TRIES = 2, CONNECT_SECONDS = 3, SIGNATURE_SECONDS = 900 };

/* Less than this is a trickle, and no progress. */
enum { PROGRESS_BYTES = 1024 };

struct transfer {
    struct bucket_call *call;
    const struct activity *activity;
    CURL *curl;
    int tries;
    size_t sent;
    curl_off_t moved; /* in both directions, at the last progress */
    int64_t moved_at;
    int local_errno; /* of our own file, which is not the store's fault */
};

static size_t send_payload(char *into, size_t size, size_t count, void *argument)
{
    struct transfer *transfer = argument;
    const struct payload *payload = transfer->call->payload;
    size_t offset = payload->offset + transfer->sent;

    size = MIN(size * count, payload->bytes.size - transfer->sent);
    if (payload->fd >= 0 && !fd_read_at(payload->fd, into, size, (int64_t)offset)) {
        transfer->local_errno = errno;
        return CURL_READFUNC_ABORT;
    }
    if (payload->fd < 0 && size > 0)
        memcpy(into, payload->bytes.data + offset, size);
    transfer->sent += size;
    return size;
}

/* A buffer that grew by doubling would take up to four times a footer's size. */
static void reserve_body(CURL *curl, struct buf *body)
{
    curl_off_t length;

    if (curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length) == CURLE_OK &&
        length > 0)
        buf_reserve(body, MIN((size_t)length, MAX_BODY));
}

static size_t receive(char *data, size_t size, size_t count, void *argument)
{
    struct transfer *transfer = argument;
    const int *into = transfer->call->into;
    struct bucket_reply *reply = &transfer->call->reply;
    struct bytes bytes = {(const uint8_t *)data, size * count};

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    if (reply->status == 206 && reply->body.size == 0)
        reserve_body(transfer->curl, &reply->body);
    if (!into || reply->status != 200)
        buf_add(&reply->body, bytes);
    else if (!fd_write_all(*into, bytes))
        transfer->local_errno = errno;
    return transfer->local_errno || reply->body.size > MAX_BODY ? 0 : bytes.size;
}

/* A download that is under way would have to start over, so it gets the usual time. */
static int64_t allowed_silence(const struct transfer *transfer)
{
    const struct bucket_call *call = transfer->call;
    bool is_downloading = call->into && call->reply.status;

    if (call->pace == PACE_QUICK && transfer->tries <= QUICK_TRIES && !is_downloading)
        return transfer->tries * QUICK_SILENCE;
    return call->pace == PACE_SLOW ? SLOW_SILENCE : USUAL_SILENCE;
}

/* libcurl calls this about once a second even when nothing moves. Not 0 ends the transfer. */
static int watch_progress(void *argument, curl_off_t to_receive, curl_off_t received,
                          curl_off_t to_send, curl_off_t sent)
{
    struct transfer *transfer = argument;
    curl_off_t least = transfer->call->pace == PACE_SLOW ? 1 : PROGRESS_BYTES;
    int64_t now = clock_monotonic();

    (void)to_receive, (void)to_send;
    if (received + sent >= transfer->moved + least) {
        transfer->moved = received + sent;
        transfer->moved_at = now;
    }
    return activity_is_cancelled(transfer->activity) ||
           now - transfer->moved_at > allowed_silence(transfer);
}

static const char *header_value(CURL *curl, struct arena *arena, const char *name)
{
    struct curl_header *header;

    if (curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return "";
    return arena_strdup(arena, header->value);
}

static void read_head(CURL *curl, struct bucket_reply *reply)
{
    struct arena *arena = reply->body.arena;
    const char *slash = strchr(header_value(curl, arena, "Content-Range"), '/');

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    if (!slash || !integer_parse(slash + 1, 0, INT64_MAX, &reply->total))
        reply->total = -1;
    reply->etag = header_value(curl, arena, "ETag");
    reply->region = header_value(curl, arena, "x-amz-bucket-region");
    reply->is_delete_marker = strcmp(header_value(curl, arena, "x-amz-delete-marker"), "true") == 0;
}

static CURLcode perform(struct transfer *transfer, const char *url)
{
    struct bucket_call *call = transfer->call;
    struct curl_slist *headers = or_abort(curl_slist_append(NULL, "Expect:"));
    CURL *curl = transfer->curl;

    if (call->header)
        headers = or_abort(curl_slist_append(headers, call->header));
    if (call->writes_once)
        headers = or_abort(curl_slist_append(headers, "If-None-Match: *"));
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXCONNECTS, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    if (transfer->tries > 1) { /* another of the store's hosts may do better */
        curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(curl, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
    }
    if (call->payload) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->payload->bytes.size);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, send_payload);
        curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
    }

    CURLcode code = curl_easy_perform(curl);
    read_head(curl, &call->reply);
    curl_slist_free_all(headers);
    return code;
}

static CURL *take_handle(struct bucket *bucket)
{
    pthread_mutex_lock(&bucket->lock);
    CURL *curl = bucket->idle_count ? bucket->idle[--bucket->idle_count] : NULL;
    pthread_mutex_unlock(&bucket->lock);
    return curl ? curl : or_abort(curl_easy_init());
}

static void return_handle(struct bucket *bucket, CURL *curl)
{
    pthread_mutex_lock(&bucket->lock);
    bool is_kept = bucket->idle_count < COUNT_OF(bucket->idle);
    if (is_kept)
        bucket->idle[bucket->idle_count++] = curl;
    pthread_mutex_unlock(&bucket->lock);
    if (!is_kept)
        curl_easy_cleanup(curl);
}

static bool sign(const struct bucket *bucket, const struct bucket_call *call, struct buf *url,
                 struct error *err)
{
    struct arena *arena = url->arena;
    struct credentials credentials;

    if (!credentials_get(bucket->credentials, arena, &credentials, err))
        return false;

    struct sigv4 signer =
        sigv4_begin(arena, &credentials, bucket->region, clock_now(), SIGNATURE_SECONDS);
    const char *path =
        call->name ? arena_printf(arena, "%s%s", bucket->objects, call->name) : bucket->path;
    sigv4_presign(
        &signer,
        (struct sigv4_request){call->method, bucket->origin, path, call->query, call->writes_once},
        url);
    return true;
}

bool bucket_transfer(struct bucket *bucket, struct arena *arena, struct bucket_call *call,
                     int tries, bool *may_pass, struct error *err)
{
    const struct activity *activity = call->is_cleanup ? NULL : activity_current();
    struct buf url = {.arena = arena};

    call->reply = (struct bucket_reply){.body.arena = arena};
    if (!activity_check(activity, err) || !sign(bucket, call, &url, err))
        return false;
    if (call->into && (ftruncate(*call->into, 0) != 0 || lseek(*call->into, 0, SEEK_SET) != 0))
        return fail_errno(err, "cannot write a scratch file");

    struct transfer transfer = {call, activity, take_handle(bucket), tries,
                                .moved_at = clock_monotonic()};
    CURLcode code = perform(&transfer, buf_string(&url));
    return_handle(bucket, transfer.curl);
    if (code == CURLE_OK)
        return true;

    int64_t silence = allowed_silence(&transfer);
    call->reply.status = 0;
    if ((errno = transfer.local_errno))
        return fail_errno(err, "cannot use a scratch file");
    if (!activity_check(activity, err))
        return false;
    *may_pass = code != CURLE_PEER_FAILED_VERIFICATION;
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return fail(err, ERR_UNAVAILABLE, "the store made no progress for %" PRId64 " seconds",
                    silence / SECOND);
    return fail(err, ERR_UNAVAILABLE, "the store cannot be reached: %s", curl_easy_strerror(code));
}
