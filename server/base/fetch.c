#include "base/fetch.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

enum { TIMEOUT_SECONDS = 5 };

#define MAX_BODY MIB

static bool is_loopback(const char *host)
{
    struct in_addr address;

    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool is_https(const char *url)
{
    return strncmp(url, "https://", strlen("https://")) == 0;
}

bool fetch_is_safe(const char *url)
{
    CURLU *parsed = or_abort(curl_url());
    char *host = NULL;

    bool is_parsed = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
                     curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    bool is_http = strncmp(url, "http://", strlen("http://")) == 0;
    bool safe = is_parsed && (is_https(url) || (is_http && is_loopback(host)));
    curl_free(host);
    curl_url_cleanup(parsed);
    return safe;
}

static size_t receive(char *data, size_t size, size_t count, void *argument)
{
    struct buf *body = argument;

    buf_add(body, (struct bytes){(const uint8_t *)data, size * count});
    return body->size <= MAX_BODY ? size * count : 0;
}

bool fetch(struct arena *arena, const char *url, struct bytes *body, struct error *err)
{
    struct buf received = {.arena = arena};
    long status = 0;

    if (!fetch_is_safe(url))
        return fail(err, ERR_UNAVAILABLE, "%s is neither https nor on loopback", url);

    CURL *curl = or_abort(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &received);
    if (!is_https(url))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");

    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    *body = buf_bytes(&received);
    if (code != CURLE_OK)
        return fail(err, ERR_UNAVAILABLE, "%s: %s", url, curl_easy_strerror(code));
    return status == 200 || fail(err, ERR_UNAVAILABLE, "%s answered %ld", url, status);
}
