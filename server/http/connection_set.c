#include "http/connection_set.h"

#include <event2/event.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "http/connection.h"
#include "http/connection_request.h"

#define SWEEP_INTERVAL (100 * MILLISECOND)

static bool has_room(const struct connection_set *set)
{
    return set->count < set->config.limits.connections;
}

/* Closes connections that wait for their clients, longest wait first, until there is room. */
static void make_room(struct connection_set *set)
{
    for (struct connection *each = TAILQ_FIRST(&set->list), *next; each && !has_room(set);
         each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->state != CONNECTION_HANDLING && each->state != CONNECTION_STREAMING &&
            each->state != CONNECTION_WRITING) {
            counter_add(COUNTER_CONNECTIONS_REFUSED, 1);
            connection_close(each);
        }
    }
}

void connection_set_add(struct connection_set *set, struct bufferevent *stream, const char *client)
{
    make_room(set);

    bool is_admitted = has_room(set);
    struct connection *connection = connection_open(set, stream, client);
    if (!is_admitted)
        connection_refuse_overloaded(connection);
}

static void sweep(int fd, short events, void *argument)
{
    struct connection_set *set = argument;
    int64_t now = clock_monotonic();

    (void)fd, (void)events;
    for (struct connection *each = TAILQ_FIRST(&set->list), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        connection_check(each, now);
    }
}

static void close_all(void *object)
{
    struct connection_set *set = object;

    for (struct connection *each = TAILQ_FIRST(&set->list), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        connection_close(each);
    }
}

static void free_event(void *event)
{
    event_free(event);
}

struct connection_set *connection_set_new(struct arena *arena, struct event_base *base,
                                          const struct connection_config *config)
{
    struct connection_set *set = ARENA_NEW(arena, struct connection_set);
    struct event *timer = or_abort(event_new(base, -1, EV_PERSIST, sweep, set));

    set->config = *config;
    TAILQ_INIT(&set->list);
    event_add(timer, &(struct timeval){.tv_usec = SWEEP_INTERVAL});
    arena_defer(arena, free_event, timer);
    arena_defer(arena, close_all, set);
    return set;
}
