/* The listening socket. */
#ifndef TARN_HTTP_LISTENER_H
#define TARN_HTTP_LISTENER_H

#include "base/arena.h"
#include "base/error.h"

struct listener {
    int fd;
    const char *address; /* HOST:PORT, with the port that was bound */
    bool is_loopback;
};

/* `address` is HOST:PORT or [HOST]:PORT. Port 0 takes any free one. Closed with the arena. */
MUST_USE bool listener_bind(struct arena *arena, const char *address, struct listener *listener,
                            struct error *err);

#endif
