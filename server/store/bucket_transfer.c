#include "store/bucket_transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/activity.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#define MAX_BODY (64 * MIB)
#define DOWNLOAD_BUFFER (256 * (long)KIB)

/* AWS advises repeating a small request after 2 seconds, and again after 4 more. */
#define SHORT_STALL (2 * SECOND)
#define USUAL_STALL (20 * SECOND)
#define LONG_STALL (60 * SECOND)

enum { SHORT_TRIES = 2, CONNECT_SECONDS = 3 };

/* Fewer bytes than this do not count as progress, so that a trickle ends like a stall. */
enum { PROGRESS_BYTES = 1024 };

struct transfer {
    struct bucket_request *request;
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
    const struct payload *payload = transfer->request->payload;
    size_t offset = payload->offset + transfer->sent;

    size = MIN(size * count, payload->size - transfer->sent);
    if (payload->fd >= 0 && !fd_read_at(payload->fd, into, size, (int64_t)offset)) {
        transfer->local_errno = errno;
        return CURL_READFUNC_ABORT;
    }
    if (payload->fd < 0 && size > 0)
        memcpy(into, payload->data + offset, size);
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
    const int *into = transfer->request->into;
    struct bucket_reply *reply = &transfer->request->reply;
    struct bytes bytes = {(const uint8_t *)data, size * count};

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    if (!into && reply->status == 206 && reply->body.size == 0)
        reserve_body(transfer->curl, &reply->body);
    if (!into || (reply->status != 200 && reply->status != 206))
        buf_add(&reply->body, bytes);
    else if (fd_write_at(*into, bytes, transfer->request->into_offset + reply->bytes_in_file))
        reply->bytes_in_file += (int64_t)bytes.size;
    else
        transfer->local_errno = errno;
    return transfer->local_errno || reply->body.size > MAX_BODY ? 0 : bytes.size;
}

/* A download that is under way would have to start over, so it gets the usual time. */
static int64_t allowed_stall(const struct transfer *transfer)
{
    const struct bucket_request *request = transfer->request;
    bool is_downloading = request->into && request->reply.status;

    if (request->timeout == TIMEOUT_SHORT && transfer->tries <= SHORT_TRIES && !is_downloading)
        return transfer->tries * SHORT_STALL;
    return request->timeout == TIMEOUT_LONG ? LONG_STALL : USUAL_STALL;
}

/* libcurl calls this about once a second even when nothing moves. Nonzero ends the transfer. */
static int watch_progress(void *argument, curl_off_t to_receive, curl_off_t received,
                          curl_off_t to_send, curl_off_t sent)
{
    struct transfer *transfer = argument;
    curl_off_t least = transfer->request->timeout == TIMEOUT_LONG ? 1 : PROGRESS_BYTES;
    int64_t now = clock_monotonic();

    (void)to_receive, (void)to_send;
    if (received + sent >= transfer->moved + least) {
        transfer->moved = received + sent;
        transfer->moved_at = now;
    }
    return activity_is_cancelled(transfer->activity) ||
           now - transfer->moved_at > allowed_stall(transfer);
}

const char *bucket_reply_header(const struct bucket_reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->header_count; i++)
        if (strcasecmp(reply->headers[i].name, name) == 0)
            return reply->headers[i].value;
    return "";
}

static void read_head(CURL *curl, struct bucket_reply *reply)
{
    struct arena *arena = reply->body.arena;

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    for (struct curl_header *at = NULL; (at = curl_easy_nextheader(curl, CURLH_HEADER, -1, at));)
        *ARENA_PUSH(arena, reply->headers, reply->header_count) =
            (struct http_header){arena_strdup(arena, at->name), arena_strdup(arena, at->value)};

    const char *slash = strchr(bucket_reply_header(reply, "Content-Range"), '/');
    if (!slash || !integer_parse(slash + 1, 0, INT64_MAX, &reply->object_size))
        reply->object_size = -1;
}

static struct curl_slist *add_header(struct curl_slist *lines, struct arena *arena,
                                     struct http_header header)
{
    return or_abort(
        curl_slist_append(lines, arena_printf(arena, "%s: %s", header.name, header.value)));
}

static struct curl_slist *header_lines(const struct bucket *bucket,
                                       const struct bucket_request *request,
                                       const struct bucket_head *head)
{
    struct curl_slist *lines = or_abort(curl_slist_append(NULL, "Expect:"));

    if (request->header)
        lines = or_abort(curl_slist_append(lines, request->header));
    if (request->writes_once)
        lines = or_abort(curl_slist_append(lines, bucket->dialect->write_once_header));
    for (const struct http_header *own = request->service_headers; own && own->name; own++)
        lines = add_header(lines, head->url.arena, *own);
    for (size_t i = 0; i < head->header_count; i++)
        lines = add_header(lines, head->url.arena, head->headers[i]);
    if (head->token)
        lines = or_abort(curl_slist_append(
            lines, arena_printf(head->url.arena, "Authorization: Bearer %s", head->token)));
    return lines;
}

static CURLcode perform(struct transfer *transfer, const struct bucket_head *head,
                        struct curl_slist *headers)
{
    struct bucket_request *request = transfer->request;
    const char *url = buf_string(&head->url);
    CURL *curl = transfer->curl;

    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXCONNECTS, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    /* A token goes without TLS only to loopback, and a proxy would take it off the machine. */
    if (head->token && bytes_start_with(bytes_of_text(url), "http://"))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (request->into)
        curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, DOWNLOAD_BUFFER);
    if (transfer->tries > 1) { /* another of the store's hosts may do better */
        curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(curl, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
    }
    if (request->payload) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->payload->size);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, send_payload);
        curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
    }

    CURLcode code = curl_easy_perform(curl);
    read_head(curl, &request->reply);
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

bool bucket_transfer(struct bucket *bucket, struct arena *arena, struct bucket_request *request,
                     int tries, bool *is_transient, struct error *err)
{
    const struct activity *activity = request->is_cleanup ? NULL : activity_current();
    struct bucket_head head = {.url.arena = arena};

    request->reply = (struct bucket_reply){.body.arena = arena};
    if (!activity_check(activity, err) || !bucket->dialect->authorize(bucket, request, &head, err))
        return false;

    struct transfer transfer = {.request = request,
                                .activity = activity,
                                .curl = take_handle(bucket),
                                .tries = tries,
                                .moved_at = clock_monotonic()};
    struct curl_slist *headers = header_lines(bucket, request, &head);
    CURLcode code = perform(&transfer, &head, headers);
    curl_slist_free_all(headers);
    return_handle(bucket, transfer.curl);
    if (code == CURLE_OK)
        return true;

    int64_t stall = allowed_stall(&transfer);
    request->reply.status = 0;
    errno = transfer.local_errno;
    if (errno)
        return fail_errno(err, "cannot use a scratch file");
    if (!activity_check(activity, err))
        return false;
    *is_transient = code != CURLE_PEER_FAILED_VERIFICATION;
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return fail(err, ERR_UNAVAILABLE, "the store made no progress for %" PRId64 " seconds",
                    stall / SECOND);
    return fail(err, ERR_UNAVAILABLE, "the store cannot be reached: %s", curl_easy_strerror(code));
}
