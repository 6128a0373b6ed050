#include "http/body.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"

#define MAX_IN_MEMORY MIB

struct body {
    const char *directory;
    size_t size;
    uint8_t *buffer; /* what has not gone to the file */
    size_t buffered, capacity;
    int fd; /* -1 while it all fits in the buffer */
    void *mapping;
};

static void body_free(void *object)
{
    struct body *body = object;

    if (body->mapping)
        munmap(body->mapping, body->size);
    if (body->fd >= 0)
        close(body->fd);
    free(body->buffer);
}

struct body *body_new(struct arena *arena, const char *directory)
{
    struct body *body = ARENA_NEW(arena, struct body);

    *body = (struct body){directory, .fd = -1};
    arena_defer(arena, body_free, body);
    return body;
}

static bool flush(struct body *body, struct error *err)
{
    if (body->fd < 0)
        body->fd = file_create_unnamed(body->directory);
    if (body->fd < 0 || !fd_write_all(body->fd, (struct bytes){body->buffer, body->buffered}))
        return fail_errno(err, "cannot write the body to a scratch file");
    body->buffered = 0;
    return true;
}

bool body_add(struct body *body, struct bytes bytes, struct error *err)
{
    if (bytes.size == 0)
        return true;
    if (body->buffered + bytes.size > MAX_IN_MEMORY && !flush(body, err))
        return false;
    if (body->buffered + bytes.size > body->capacity) {
        body->capacity = MAX(body->buffered + bytes.size, MIN(2 * body->capacity, MAX_IN_MEMORY));
        body->buffer = or_abort(realloc(body->buffer, body->capacity));
    }
    memcpy(body->buffer + body->buffered, bytes.data, bytes.size);
    body->buffered += bytes.size;
    body->size += bytes.size;
    return true;
}

bool body_finish(struct body *body, struct error *err)
{
    if (body->fd < 0)
        return true;
    if (!flush(body, err))
        return false;
    free(body->buffer);
    body->buffer = NULL;

    void *mapping = mmap(NULL, body->size, PROT_READ, MAP_PRIVATE, body->fd, 0);
    if (mapping == MAP_FAILED)
        return fail_errno(err, "cannot map the body's scratch file");
    body->mapping = mapping;
    return true;
}

size_t body_size(const struct body *body)
{
    return body->size;
}

struct bytes body_bytes(const struct body *body)
{
    if (body->size == 0)
        return bytes_of_text("");
    return (struct bytes){body->mapping ? body->mapping : body->buffer, body->size};
}
