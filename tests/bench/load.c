/*
 * Sends a file of HTTP requests to ports on loopback, each once, over a fixed number of
 * connections, and prints the rate and the latencies as JSON. Any reply but a 2xx is a failure.
 *
 *     load FILE CONNECTIONS PORT...     FILE is a series of: 4-byte length, request
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/clock.h"

struct connection {
    int fd;
    int64_t sent_at;
    size_t received, expected; /* `expected` is 0 until the head has come */
    char head[4096];
};

struct run {
    struct bytes *requests;
    int64_t *latencies;
    size_t count, sent, answered, failed;
};

static void require(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static void read_requests(struct arena *arena, const char *path, struct run *run)
{
    FILE *file = fopen(path, "rb");
    uint32_t size;

    require(file != NULL, path);
    while (fread(&size, sizeof(size), 1, file) == 1) {
        uint8_t *request = arena_alloc(arena, size);

        require(fread(request, size, 1, file) == 1, path);
        *ARENA_PUSH(arena, run->requests, run->count) = (struct bytes){request, size};
    }
    fclose(file);
    run->latencies = ARENA_ARRAY(arena, int64_t, run->count);
}

static void send_next(struct run *run, struct connection *connection)
{
    if (run->sent == run->count)
        return;

    struct bytes request = run->requests[run->sent++];
    connection->received = connection->expected = 0;
    connection->sent_at = clock_monotonic();
    require(write(connection->fd, request.data, request.size) == (ssize_t)request.size, "write");
}

static void read_head(struct run *run, struct connection *connection)
{
    static const char label[] = "Content-Length: ";
    const char *end = strstr(connection->head, "\r\n\r\n"),
               *length = strstr(connection->head, label);

    if (!end)
        return;
    require(length != NULL, "a reply has no length");
    connection->expected =
        (size_t)(end + 4 - connection->head) + strtoul(length + strlen(label), NULL, 10);
    if (strncmp(connection->head, "HTTP/1.1 2", 10) != 0 && run->failed++ == 0)
        fputs(connection->head, stderr);
}

static void receive(struct run *run, struct connection *connection)
{
    static char discarded[256 * 1024];
    bool in_head = connection->expected == 0;
    ssize_t size = in_head ? read(connection->fd, connection->head + connection->received,
                                  sizeof(connection->head) - connection->received - 1)
                           : read(connection->fd, discarded, sizeof(discarded));

    require(size > 0, "read");
    connection->received += (size_t)size;
    if (in_head) {
        connection->head[connection->received] = '\0';
        read_head(run, connection);
    }
    if (connection->received == connection->expected) {
        run->latencies[run->answered++] = clock_monotonic() - connection->sent_at;
        send_next(run, connection);
    }
}

static void open_connection(int port, int poller, struct connection *connection)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    struct epoll_event event = {EPOLLIN, {.ptr = connection}};

    connection->fd = socket(AF_INET, SOCK_STREAM, 0);
    require(connection->fd >= 0 &&
                connect(connection->fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
                setsockopt(connection->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
                epoll_ctl(poller, EPOLL_CTL_ADD, connection->fd, &event) == 0,
            "connect");
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void report(struct run *run, int64_t micros)
{
    size_t middle = run->count / 2, late = run->count * 99 / 100;

    qsort(run->latencies, run->count, sizeof(int64_t), compare);
    printf("{\"per_second\": %.1f, \"p50_ms\": %.3f, \"p99_ms\": %.3f, \"failed\": %zu}\n",
           (double)run->count * SECOND / (double)micros,
           (double)run->latencies[middle] / MILLISECOND, (double)run->latencies[late] / MILLISECOND,
           run->failed);
}

int main(int argc, char **argv)
{
    struct arena *arena = arena_new();
    int poller = epoll_create1(0);
    struct run run = {0};

    require(argc >= 4, "usage: load FILE CONNECTIONS PORT...");
    read_requests(arena, argv[1], &run);
    require(run.count > 0, "no requests");

    size_t count = strtoul(argv[2], NULL, 10);
    struct connection *connections = ARENA_ARRAY(arena, struct connection, count);
    for (size_t i = 0; i < count; i++)
        open_connection((int)strtol(argv[3 + i % (size_t)(argc - 3)], NULL, 10), poller,
                        &connections[i]);

    int64_t start = clock_monotonic();
    for (size_t i = 0; i < count; i++)
        send_next(&run, &connections[i]);
    while (run.answered < run.count) {
        struct epoll_event events[64];
        int ready = epoll_wait(poller, events, COUNT_OF(events), 120 * 1000);

        require(ready > 0, "no reply for two minutes");
        for (int i = 0; i < ready; i++)
            receive(&run, events[i].data.ptr);
    }
    report(&run, clock_monotonic() - start);
    arena_free(arena);
    return EXIT_SUCCESS;
}
