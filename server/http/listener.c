#include "http/listener.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

static void free_addresses(void *addresses)
{
    freeaddrinfo(addresses);
}

static bool resolve(struct arena *arena, const char *address, struct addrinfo **found,
                    struct error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const char *colon = strrchr(address, ':');
    int64_t port;

    if (!colon || !integer_parse(colon + 1, 0, UINT16_MAX, &port))
        return fail(err, ERR_INVALID_REQUEST, "--listen takes HOST:PORT, not \"%s\"", address);

    bool bracketed = *address == '[' && colon[-1] == ']';
    const char *host =
        arena_copy(arena, address + bracketed, (size_t)(colon - address - 2L * bracketed));
    int fault = getaddrinfo(host, colon + 1, &hints, found);
    if (fault)
        return fail(err, ERR_INVALID_REQUEST, "cannot listen on %s: %s", address,
                    gai_strerror(fault));
    arena_defer(arena, free_addresses, *found);
    return true;
}

static bool turn_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

/* Updates `local` with the port that was bound. A failure leaves errno set. */
static bool bind_and_listen(int fd, struct addrinfo *local)
{
    if (!turn_on(fd, SOL_SOCKET, SO_REUSEADDR))
        return false;
    /* Connections inherit TCP_NODELAY. libevent does not set it, and replies would stall 44 ms. */
    if (!turn_on(fd, IPPROTO_TCP, TCP_NODELAY))
        return false;
    if (bind(fd, local->ai_addr, local->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0)
        return false;
    return getsockname(fd, local->ai_addr, &local->ai_addrlen) == 0;
}

bool listener_bind(struct arena *arena, const char *address, struct listener *listener,
                   struct error *err)
{
    char host[NI_MAXHOST], port[NI_MAXSERV];
    struct addrinfo *local;

    if (!resolve(arena, address, &local, err))
        return false;

    int fd =
        fd_keep(arena, socket(local->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd < 0 || !bind_and_listen(fd, local))
        return fail_errno(err, "cannot listen on %s", address);
    if (getnameinfo(local->ai_addr, local->ai_addrlen, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return fail_errno(err, "cannot listen on %s", address);

    *listener = (struct listener){
        .fd = fd,
        .address =
            arena_printf(arena, local->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port),
        .is_loopback = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0,
    };
    return true;
}
