#include "store/bucket.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/metrics.h"
#include "base/text.h"

#define FIRST_PAUSE (50 * MILLISECOND)
#define PATIENCE (5 * SECOND) /* no try begins after this */
#define MAX_BODY (64 * MIB)

enum { MAX_TRIES = 5, CONNECT_SECONDS = 3, STALL_SECONDS = 20, SIGNATURE_SECONDS = 900 };

/* One try. */
struct transfer {
    struct bucket_call *call;
    CURL *curl;
    size_t sent;
    int local_errno; /* of our own file, which is not the store's fault */
};

static size_t send_payload(char *into, size_t size, size_t count, void *argument)
{
    struct transfer *transfer = argument;
    const struct payload *payload = transfer->call->payload;

    size = MIN(size * count, payload->bytes.size - transfer->sent);
    if (payload->fd >= 0 && !fd_read_at(payload->fd, into, size, (int64_t)transfer->sent)) {
        transfer->local_errno = errno;
        return CURL_READFUNC_ABORT;
    }
    if (payload->fd < 0 && size > 0)
        memcpy(into, payload->bytes.data + transfer->sent, size);
    transfer->sent += size;
    return size;
}

static size_t receive(char *data, size_t size, size_t count, void *argument)
{
    struct transfer *transfer = argument;
    struct bucket_call *call = transfer->call;
    struct bytes bytes = {(const uint8_t *)data, size * count};

    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &call->status);
    if (!call->into || call->status != 200)
        buf_add(&call->body, bytes);
    else if (!fd_write_all(*call->into, bytes))
        transfer->local_errno = errno;
    return transfer->local_errno || call->body.size > MAX_BODY ? 0 : bytes.size;
}

static void read_total(CURL *curl, struct bucket_call *call)
{
    struct curl_header *range;

    call->total = -1;
    if (curl_easy_header(curl, "Content-Range", 0, CURLH_HEADER, -1, &range) == CURLHE_OK &&
        strchr(range->value, '/') &&
        !integer_parse(strchr(range->value, '/') + 1, 0, INT64_MAX, &call->total))
        call->total = -1;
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
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    if (call->payload) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)call->payload->bytes.size);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, send_payload);
        curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
    }

    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &call->status);
    read_total(curl, call);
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

/* Only the error's code is passed on: its message may name the bucket, or quote a signature. */
static bool judge(struct bucket_call *call, bool *may_pass, struct error *err)
{
    bool is_refused = call->status / 100 != 2;
    bool is_xml = (is_refused || call->wants_xml) &&
                  xml_parse(call->body.arena, buf_bytes(&call->body), &call->xml);
    const char *code = xml_find(call->xml, "Code");

    if (!is_refused && !*code && is_xml == call->wants_xml)
        return true;
    /* Joining parts can answer 200, and then fail. */
    *may_pass = !is_refused || call->status >= 500 || call->status == 409 || call->status == 429 ||
                strcmp(code, "RequestTimeout") == 0;
    if (call->status == 412)
        return fail(err, ERR_ALREADY_WRITTEN, "the object has been written");
    if (call->status == 416)
        return fail(err, ERR_BAD_RANGE, "the object is empty");
    if (strcmp(code, "NoSuchKey") == 0 || strcmp(code, "NoSuchUpload") == 0)
        return fail(err, ERR_NOT_FOUND, "the store has no such object");
    if (strcmp(code, "EntityTooSmall") == 0)
        return fail(err, ERR_INVALID_REQUEST,
                    "the store wants each part but the last to be at least 5 MiB");
    if (call->status == 507 || strstr(code, "QuotaExceeded")) {
        *may_pass = false;
        return fail(err, ERR_STORAGE_FULL, "the store is full");
    }
    return fail(err, ERR_UNAVAILABLE, "the store answered %ld %.60s", call->status, code);
}

static bool try_once(struct bucket *bucket, struct arena *arena, struct bucket_call *call,
                     bool *may_pass, struct error *err)
{
    struct buf url = {.arena = arena};
    struct credentials credentials;

    if (!credentials_get(bucket->credentials, arena, &credentials, err))
        return false;
    if (call->into && (ftruncate(*call->into, 0) != 0 || lseek(*call->into, 0, SEEK_SET) != 0))
        return fail_errno(err, "cannot write a scratch file");

    struct sigv4 signer =
        sigv4_begin(arena, &credentials, bucket->region, clock_now(), SIGNATURE_SECONDS);
    const char *path =
        call->name ? arena_printf(arena, "%s%s", bucket->objects, call->name) : bucket->path;
    sigv4_presign(
        &signer,
        (struct sigv4_request){call->method, bucket->origin, path, call->query, call->writes_once},
        &url);
    call->body = (struct buf){.arena = arena};
    call->xml = (struct xml){0};

    struct transfer transfer = {call, take_handle(bucket)};
    CURLcode code = perform(&transfer, buf_string(&url));
    return_handle(bucket, transfer.curl);
    if ((errno = transfer.local_errno))
        return fail_errno(err, "cannot use a scratch file");
    *may_pass = code != CURLE_OK;
    if (code != CURLE_OK)
        return fail(err, ERR_UNAVAILABLE, "the store cannot be reached: %s",
                    curl_easy_strerror(code));
    return judge(call, may_pass, err);
}

bool bucket_call(struct bucket *bucket, struct arena *arena, struct bucket_call *call,
                 struct error *err)
{
    int64_t deadline = clock_monotonic() + PATIENCE;

    for (int tries = 1;; tries++) {
        int64_t pause = FIRST_PAUSE << (tries - 1);
        bool may_pass = false;
        uint32_t jitter;

        if (try_once(bucket, arena, call, &may_pass, err))
            return true;
        if (!may_pass || tries == MAX_TRIES || clock_monotonic() > deadline)
            return false;
        counter_add(COUNTER_STORE_RETRIES, 1);
        call->was_repeated = true;
        random_fill(&jitter, sizeof(jitter));
        usleep((useconds_t)(pause / 2 + jitter % pause));
    }
}
