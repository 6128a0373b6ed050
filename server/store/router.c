#include "store/router.h"

#include <assert.h>
#include <string.h>

#include "base/crypto.h"
#include "store/driver.h"

/*
 * The key of a named store has ten random bytes, this mark, and the store's id in two bytes, high
 * first. Any other key is the main store's. store_of_object in SQL has the same layout.
 */
static const uint8_t mark[] = {'t', 'a', 'r', 'n'};
enum { MARK_AT = 10, ID_AT = 14 };

struct router {
    struct store store;
    const struct store *_Atomic widest;
    struct slot {
        const char *name;                  /* NULL without settings */
        const struct store *_Atomic store; /* NULL until it is admitted */
        _Atomic bool is_responsive;
    } slots[MAX_STORES + 1];
};

/* It has no calls, and only tells a router from other stores. */
static const struct store_driver router_driver;

static int32_t key_store(struct object_key key)
{
    int32_t id = key.bytes[ID_AT] << 8 | key.bytes[ID_AT + 1];

    return memcmp(key.bytes + MARK_AT, mark, sizeof(mark)) == 0 && id <= MAX_STORES ? id
                                                                                    : MAIN_STORE;
}

struct object_key key_random(int32_t store_id)
{
    struct object_key key;

    assert(store_id >= MAIN_STORE && store_id <= MAX_STORES);
    do
        random_fill(&key, sizeof(key));
    while (key_store(key) != MAIN_STORE);
    if (store_id != MAIN_STORE) {
        memcpy(key.bytes + MARK_AT, mark, sizeof(mark));
        key.bytes[ID_AT] = (uint8_t)(store_id >> 8);
        key.bytes[ID_AT + 1] = (uint8_t)store_id;
    }
    return key;
}

static const struct slot *slot_of(const struct store *router, int32_t id)
{
    assert(router->driver == &router_driver && id >= MAIN_STORE && id <= MAX_STORES);
    return &CONTAINER_OF(router, const struct router, store)->slots[id];
}

struct store *router_new(struct arena *arena, const struct store *main)
{
    struct router *router = ARENA_NEW(arena, struct router);

    router->store.driver = &router_driver;
    router->widest = router->slots[MAIN_STORE].store = main;
    return &router->store;
}

void router_expect(struct store *router, int32_t id, const char *name)
{
    assert(!slot_of(router, id)->store);
    CONTAINER_OF(router, struct router, store)->slots[id].name = name;
}

void router_admit(struct store *router, int32_t id, const struct store *store)
{
    struct router *self = CONTAINER_OF(router, struct router, store);

    assert(!slot_of(router, id)->store);
    self->slots[id].store = store;
    if (store->driver->concurrency > store_widest(router)->driver->concurrency)
        self->widest = store;
}

void router_set_responsive(struct store *router, int32_t id, bool is_responsive)
{
    assert(slot_of(router, id)->store || !is_responsive);
    CONTAINER_OF(router, struct router, store)->slots[id].is_responsive = is_responsive;
}

int32_t *router_responsive(const struct store *router, struct arena *arena, size_t *count)
{
    int32_t *ids = NULL;

    *count = 0;
    for (int32_t id = MAIN_STORE; id <= MAX_STORES; id++)
        if (slot_of(router, id)->is_responsive || slot_of(router, id)->store == router_main(router))
            *ARENA_PUSH(arena, ids, *count) = id;
    return ids;
}

const char *router_name(const struct store *router, int32_t id)
{
    return slot_of(router, id)->name;
}

bool router_expects(const struct store *router, const char *name)
{
    for (int32_t id = MAIN_STORE; id <= MAX_STORES; id++)
        if (router_name(router, id) && strcmp(router_name(router, id), name) == 0)
            return true;
    return false;
}

const struct store *router_main(const struct store *router)
{
    return slot_of(router, MAIN_STORE)->store;
}

bool router_pick(const struct store *router, int32_t id, const struct store **store,
                 struct error *err)
{
    const struct slot *slot = slot_of(router, id);

    *store = slot->store;
    if (*store)
        return true;
    if (slot->name)
        return fail(err, ERR_UNAVAILABLE,
                    "the store \"%s\" cannot be opened; the daemon's log says why", slot->name);
    return fail(err, ERR_UNAVAILABLE,
                "the namespace has a store of its own, which this daemon's --stores lacks");
}

int32_t router_locate(const struct store *router, struct object_key key)
{
    int32_t id = key_store(key);

    return slot_of(router, id)->store == router_main(router) ? MAIN_STORE : id;
}

bool store_route(const struct store **store, struct object_key key, struct error *err)
{
    return (*store)->driver != &router_driver || router_pick(*store, key_store(key), store, err);
}

const struct store *store_widest(const struct store *store)
{
    if (store->driver != &router_driver)
        return store;
    return CONTAINER_OF(store, const struct router, store)->widest;
}
